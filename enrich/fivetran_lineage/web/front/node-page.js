// The page of one table or column.

import { data, isConsumer, tableOf } from "portal/data.js";
import { counted, h, moment, number, toast } from "portal/dom.js";
import { costOf, effectsOf } from "portal/effects.js";
import {
  badge,
  card,
  grid,
  hopsGrid,
  idLink,
  kindOf,
  linkList,
  nodeLink,
  piiBadge,
} from "portal/parts.js";
import { edgesOf } from "portal/path.js";
import { remarksCard } from "portal/remarks.js";
import { pathFor, viewerOf } from "portal/viewer.js";

/** @import { Child } from "portal/dom.js" */
/** @import { Path } from "portal/path.js" */
/** @import { Route } from "portal/route.js" */

/** @param {[string, Child][]} pairs */
function factList(pairs) {
  const given = pairs.filter(([, value]) => value);
  return h(
    "dl",
    null,
    given.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

/** @param {Table} table */
function freshnessText(table) {
  if (!table.staleReason) return table.lastSynced && `Synced ${moment(table.lastSynced)}`;
  const since = table.staleSince ? ` since ${moment(table.staleSince)}` : "";
  return h("span", { class: "bad" }, `Stale${since}: ${table.staleReason}.`);
}

/** @param {Table} table */
function costText(table) {
  const cost = costOf(table);
  if (!cost) return null;
  const spend = cost.spend == null ? "" : `, about $${cost.spend.toFixed(2)}`;
  return `${number(cost.rows)} paid rows${spend}, for ${counted(cost.tables, "synced table")} (${data.costMonth})`;
}

/** @param {Subject} node */
function aboutCard(node) {
  const table = tableOf(node);
  const tests = node.readers.filter((reader) => reader.kind === "test");
  return card(
    "About",
    factList([
      ["Term", node.table && node.term],
      ["Owner", table.owner ?? h("span", { class: "muted" }, "None is set")],
      ["Connection", table.connection],
      ["Freshness", freshnessText(table)],
      ["Cost", costText(table)],
      [
        "Tests",
        tests.length > 0 &&
          h(
            "span",
            { title: tests.map((test) => test.name).join("\n") },
            counted(tests.length, "dbt test"),
          ),
      ],
      ["Logic", !node.table && node.logic],
      ["Story", !node.table && node.story],
      ["Id", h("code", null, node.id)],
    ]),
  );
}

/** @param {Column} column */
function piiCard(column) {
  return (
    column.piiClass &&
    card(
      "Personal data",
      column.narrative && h("p", { class: "prose" }, column.narrative),
      factList([
        ["Class", piiBadge(column)],
        ["Handling", column.piiHandling],
        ["Entered at", idLink(column.piiOrigin ?? "")],
      ]),
    )
  );
}

/** @param {Subject} node */
function impactCard(node) {
  // No edge leaves a nested field, which must not pass for "nothing reads it".
  const holder = node.into.find((edge) => edge.evidence === "schema")?.from;
  if (holder)
    return card(
      "Impact",
      h(
        "p",
        null,
        "What reads this field is traced to its whole column. See ",
        nodeLink(holder),
        ".",
      ),
    );
  const { columns, tables, consumers, namers, doubtful } = effectsOf(node);
  const reach = `${node.table ? `${counted(columns, "column")} and ` : ""}${counted(tables.length, "table")}`;
  const owners = [
    ...new Set([...tables, ...consumers].map((table) => table.owner).filter(Boolean)),
  ];
  const some = (/** @type {Subject[]} */ nodes) => nodes.length > 0 && linkList(nodes);
  return card(
    "Impact",
    factList([
      ["Reaches", tables.length ? reach : "No other table"],
      ["Read by", some(consumers)],
      ["A drop breaks", namers.length > 0 && [...linkList(namers), ", and what is built on that"]],
      ["Unknown", doubtful.length > 0 && [...linkList(doubtful), ": a gap may hide more"]],
      ["Tell", owners.join(", ")],
    ]),
  );
}

/** @param {Table} table */
function columnsCard(table) {
  const cellsOf = (/** @type {Column} */ column) => [
    nodeLink(column, column.name),
    h("span", { class: "muted" }, column.type?.toLowerCase()),
    h("span", { class: "clamp" }, column.description),
    column.term,
    [piiBadge(column), column.gaps.length > 0 && badge("not traced", "gap")],
  ];
  return card(
    "Columns",
    grid(
      ["Name", "Type", "Description", "Term", "Take care"],
      table.columns,
      cellsOf,
      "Its columns are not known.",
    ),
  );
}

/** @param {Path} path */
function gapsCard(path) {
  const nodes = new Set(
    [...path.nodes].flatMap((node) => (node.table ? [node, node.table] : [node, ...node.columns])),
  );
  const gaps = [...nodes].flatMap((node) => node.gaps.map((reason) => [nodeLink(node), reason]));
  return (
    gaps.length > 0 &&
    card(
      "Not traced in this picture",
      grid(["Where", "Why"], gaps, (cells) => cells, "", 10),
    )
  );
}

function copyLink() {
  navigator.clipboard?.writeText(location.href).then(
    () => toast("The link is copied."),
    () => toast("Copy the link from the address bar."),
  );
}

/**
 * @param {Subject} node
 * @param {Route} route
 */
export function nodePage(node, route) {
  const table = tableOf(node),
    path = pathFor(node, route);
  const hops = edgesOf(path);
  const listed = node.table
    ? card("Hops", hopsGrid(hops))
    : isConsumer(node) && !node.columns.length
      ? card("Reads", h("p", null, linkList(node.inputs, 50)))
      : columnsCard(node);
  return [
    h(
      "div",
      { class: "title" },
      h(
        "div",
        null,
        h(
          "div",
          { class: "muted" },
          table.place,
          node.table && [" / ", nodeLink(table, table.name)],
        ),
        h(
          "h1",
          null,
          node.name,
          badge(node.table ? (node.type?.toLowerCase() ?? "column") : kindOf(node)),
          piiBadge(node),
          node.table && node.status === "constant" && badge("constant"),
        ),
        h(
          "p",
          { class: node.description ? "prose" : "muted" },
          node.description ?? "It has no approved description yet.",
        ),
      ),
      h("button", { onclick: copyLink }, "Copy link"),
    ),
    viewerOf(path, route),
    h(
      "div",
      { class: "split" },
      h("div", null, listed, gapsCard(path)),
      h(
        "div",
        null,
        aboutCard(node),
        node.table && piiCard(node),
        !isConsumer(table) && impactCard(node),
        remarksCard(node),
      ),
    ),
  ];
}
