// The page of one table or column.

import { findsRows } from "portal/computations.js";
import { data, isConsumer, tableOf, upstreamTables } from "portal/data.js";
import { counted, fill, h, moment, number, toast } from "portal/dom.js";
import { formulaCard } from "portal/formula-card.js";
import { impactCard } from "portal/impact-card.js";
import { markCard } from "portal/marks.js";
import {
  badge,
  card,
  factList,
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

/** @import { Path } from "portal/path.js" */
/** @import { Route } from "portal/route.js" */

/** @param {Table} table */
function freshnessText(table) {
  if (!table.staleReason) {
    return table.lastSynced
      ? `Synced ${moment(table.lastSynced)}`
      : h("span", { class: "muted" }, "Unknown: no sync of Fivetran's is on record behind it");
  }
  const since = table.staleSince ? ` since ${moment(table.staleSince)}` : "";
  return h("span", { class: "bad" }, `Stale${since}: ${table.staleReason}.`);
}

/** @param {Table} table */
function costText(table) {
  const behind = table.kind === "upstream" ? table.readers : upstreamTables(table);
  const costs = behind.flatMap((each) => data.costs.get(each.id) ?? []);
  if (!costs.length) return null;
  const sum = (/** @type {"rows" | "spend"} */ key) =>
    costs.reduce((total, cost) => total + (cost[key] ?? 0), 0);
  const spend = costs.some((cost) => cost.spend != null)
    ? `, about $${sum("spend").toFixed(2)}`
    : "";
  return `${number(sum("rows"))} paid rows${spend}, for ${counted(costs.length, "synced table")} (${data.costMonth})`;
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
      ["In dbt", table.dbtName],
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
  const table = tableOf(node);
  const isRead = isConsumer(table) && !table.columns.length;
  const [viewer, hops, gaps] = [h("div"), h("div"), h("div")];
  async function draw() {
    const path = pathFor(node, route);
    fill(viewer, viewerOf(path, route));
    fill(hops, node.table && card("Hops", hopsGrid(edgesOf(path))));
    fill(gaps, gapsCard(path));
    if (await findsRows(path.nodes).catch(toast)) draw();
  }
  draw();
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
        ),
        h(
          "p",
          { class: node.description ? "prose" : "muted" },
          node.description ?? "It has no approved description yet.",
        ),
      ),
      h("button", { onclick: copyLink }, "Copy link"),
    ),
    viewer,
    h(
      "div",
      { class: "split" },
      h(
        "div",
        null,
        !node.table &&
          (isRead ? card("Reads", h("p", null, linkList(table.inputs, 50))) : columnsCard(table)),
        !isRead && (node.table || table.inputs.length > 0) && formulaCard(node),
        !isConsumer(table) && impactCard(node),
        hops,
        gaps,
      ),
      h(
        "div",
        null,
        aboutCard(node),
        node.table && piiCard(node),
        markCard(node),
        remarksCard(node),
      ),
    ),
  ];
}
