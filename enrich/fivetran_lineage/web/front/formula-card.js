// The card that says how a column is computed, and which conditions decide a table's rows.
import { answersOf } from "portal/computations.js";
import { groupedBy, ROW_ROLES, tableOf, upstreamTables } from "portal/data.js";
import { fill, h, spaced } from "portal/dom.js";
import { badge, card, factList, grid, linkList, nodeLink } from "portal/parts.js";

/** @param {Column} column */
function withoutFormula(column) {
  const inputs = [...new Set(column.into.map((edge) => edge.from))];
  if (column.gaps.length)
    return h("span", { class: "bad" }, `Not known: ${column.gaps.join("; ")}.`);
  if (column.status === "constant") return "It reads no column.";
  if (!inputs.length) return "Its values enter here.";
  const expressions = [...new Set(column.into.map((edge) => edge.expression).filter(Boolean))];
  if (column.into.every((edge) => edge.role === "identity"))
    return ["A copy of ", linkList(inputs), "."];
  return [
    expressions.map((each) => h("code", { class: "expression" }, each)),
    "From ",
    linkList(inputs),
    ".",
  ];
}

/**
 * Those of the tables before it too, since a row that is filtered out there never arrives.
 * @param {Table} table
 */
function conditions(table) {
  const edges = upstreamTables(table).flatMap((each) =>
    each.into.filter((edge) => ROW_ROLES.has(edge.role)),
  );
  // A filter says most about a number, so those come first.
  edges.sort((a, b) => Number(b.role === "filter") - Number(a.role === "filter"));
  const keyOf = (/** @type {Edge} */ { to, role, expression }) =>
    [to.id, role, role === "group_by" || expression].join();
  const clauses = [...groupedBy(edges, keyOf).values()];
  const cellsOf = (/** @type {Edge[]} */ each) => {
    const [{ to, role, expression }] = each;
    const columns = linkList(
      each.map((edge) => edge.from),
      6,
      (column) => column.name,
    );
    const sql = role !== "group_by" && expression && h("code", { class: "expression" }, expression);
    return [nodeLink(to), badge(spaced(role)), [sql, columns]];
  };
  return (
    clauses.length > 0 && [
      h("h3", null, "Filters, joins and groupings on the way"),
      grid(["In", "Clause", "On"], clauses, cellsOf, "", 6),
    ]
  );
}

/** @param {Subject} node */
export function formulaCard(node) {
  const table = tableOf(node);
  const body = h("div", { class: "formula" }, h("p", { class: "muted" }, "Reading its SQL…"));
  answersOf(table).then(
    ({ columns, rows }) =>
      fill(
        body,
        factList([
          [
            "Formula",
            node.table &&
              (columns[node.id] ? h("code", null, columns[node.id][0]) : withoutFormula(node)),
          ],
          ["Rows", rows && h("code", null, `Taken from ${rows}.`)],
        ]),
      ),
    (error) => fill(body, h("p", { class: "warning" }, error.message)),
  );
  return card(node.table ? "How it is computed" : "Its rows", body, conditions(table));
}
