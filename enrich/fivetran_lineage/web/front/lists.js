// What the overview counts. Each figure there is the length of a list here, and links to it.
import { data, exposuresOf, isConsumer, isCut, isInWarehouse } from "portal/data.js";
import { counted, h, moment, number } from "portal/dom.js";
import { badge, grid, idLink, kindOf, linkList, nodeLink, piiBadge } from "portal/parts.js";
import { currentRoute } from "portal/route.js";

/** @import { Child } from "portal/dom.js" */

/** Those that `lineage__coverage` counts. A source system's fields are not ours to describe. */
export function coveredColumns() {
  return data.columns.filter(({ table }) => table.kind !== "upstream" && !isConsumer(table));
}

/** The rows of `lineage__pii`. */
export function personalColumns() {
  return data.columns.filter((column) => column.piiClass);
}

/** @param {Column[]} columns */
export function whereTheyAre(columns) {
  const inside = columns.filter((column) => isInWarehouse(column.table)).length;
  return `${number(inside)} in the warehouse, ${number(columns.length - inside)} in other systems`;
}

export function gaps() {
  return data.nodes.flatMap((node) =>
    node.gaps.filter((reason) => !isCut(reason)).map((reason) => ({ node, reason })),
  );
}

export function dashboards() {
  return data.tables.filter((table) => table.kind === "exposure");
}

/** @param {Table} table */
export function freshnessOf(table) {
  return table.staleReason ? "stale" : table.lastSynced ? "fresh" : "unknown";
}

/** @param {Table} table */
export function freshnessBadge(table) {
  const state = freshnessOf(table);
  return badge(state, { stale: "gap", fresh: "good", unknown: "" }[state]);
}

/**
 * @template T
 * @param {string} title
 * @param {string} summary
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Child[]} cellsOf
 */
function listing(title, summary, headings, items, cellsOf) {
  return [
    h(
      "div",
      { class: "title" },
      h("div", null, h("h1", null, title), h("p", { class: "muted" }, summary)),
    ),
    h("section", { class: "card" }, grid(headings, items, cellsOf, "There is none.", 100)),
  ];
}

/**
 * @param {string} title
 * @param {(column: Column) => boolean} isListed
 */
function coverageList(title, isListed) {
  const { schema } = currentRoute();
  const among = coveredColumns().filter((column) => !schema || column.table.place === schema);
  const columns = among.filter(isListed);
  const summary = `${number(columns.length)} of ${counted(among.length, "column")}${schema ? ` in ${schema}` : ""}`;
  return listing(title, summary, ["Column", "In", "Owner", "Gap"], columns, (column) => [
    nodeLink(column),
    column.table.place,
    column.table.owner,
    column.gaps.join("; "),
  ]);
}

function personalList() {
  const columns = personalColumns();
  const summary = `${counted(columns.length, "column")}: ${whereTheyAre(columns)}`;
  return listing(
    "Personal data",
    summary,
    ["Column", "Class", "Entered at", "May be shown in"],
    columns,
    (column) => [
      nodeLink(column),
      piiBadge(column),
      idLink(column.piiOrigin ?? ""),
      linkList(exposuresOf(column), 3),
    ],
  );
}

function gapList() {
  const found = gaps();
  return listing(
    "Gaps in lineage",
    counted(found.length, "gap"),
    ["Where", "Why"],
    found,
    ({ node, reason }) => [nodeLink(node), reason],
  );
}

function dashboardList() {
  const tables = dashboards();
  const summary = `${counted(tables.length, "dashboard")}. Freshness is by Fivetran's log, and unknown where no synced table is upstream.`;
  return listing(
    "Dashboards and other readers",
    summary,
    ["Name", "Owner", "Data", "Last synced", "Why"],
    tables,
    (table) => [
      nodeLink(table),
      table.owner,
      freshnessBadge(table),
      moment(table.lastSynced),
      table.staleReason,
    ],
  );
}

export function tablesPage() {
  const tables = data.tables.filter((table) => table.kind !== "test");
  const summary = `${counted(tables.length, "table")}, with those of other systems and the dashboards`;
  return listing(
    "Tables",
    summary,
    ["Name", "In", "Kind", "Owner", "Description", ""],
    tables,
    (table) => [
      nodeLink(table, table.name),
      table.place,
      kindOf(table),
      table.owner,
      table.description && h("span", { class: "clamp" }, table.description),
      table.columns.some((column) => column.piiClass) && badge("personal data", "pii"),
    ],
  );
}

/** By the name that each has in the address. */
export const LISTS = {
  untraced: () => coverageList("Columns that are not traced", (column) => column.status === "gap"),
  undescribed: () => coverageList("Columns with no description", (column) => !column.description),
  personal: personalList,
  gaps: gapList,
  dashboards: dashboardList,
};
