// @ts-nocheck
// The first page: coverage, personal data, recent changes and failures.

import { data, exposuresOf, isCut, isInWarehouse, reached, VALUE_ROLES } from "portal/data.js";
import { counted, h, moment, number, spaced } from "portal/dom.js";
import { badge, card, grid, idLink, kindOf, linkList, nodeLink } from "portal/parts.js";

const FIRST_ROWS = 8;

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function coverageOf(columns) {
  const share = (test) => (columns.length ? columns.filter(test).length / columns.length : 0);
  return {
    traced: share((column) => column.status !== "gap"),
    described: share((column) => column.description),
  };
}

// Rounded down, so that 100% means all.
function percent(share) {
  return `${Math.floor(share * 1000) / 10}%`;
}

function bar(share) {
  return h(
    "span",
    { class: "bar" },
    h("progress", { max: 1, value: share, "aria-hidden": "true" }),
    percent(share),
  );
}

function figure(value, label, tone = "") {
  return h(
    "div",
    { class: `card figure ${tone}` },
    h("strong", null, value),
    h("span", { class: "muted" }, label),
  );
}

function coverageCard(columns) {
  const schemas = [...groupedBy(columns, (column) => column.table.place)];
  const cellsOf = ([schema, each]) => [
    schema,
    number(each.length),
    bar(coverageOf(each).traced),
    bar(coverageOf(each).described),
  ];
  return card(
    "Coverage",
    grid(
      ["Schema", "Columns", "Traced", "Described"],
      schemas,
      cellsOf,
      "There are no columns.",
      FIRST_ROWS,
    ),
  );
}

function piiFlowsCard(personal) {
  // A column names one origin, but several can meet in it. So each origin is followed itself.
  const carries = (edge) =>
    VALUE_ROLES.has(edge.role) && edge.to.piiClass && !edge.flags.includes("c");
  const flows = [...groupedBy(personal, (column) => column.piiOrigin)].map(([origin, own]) => {
    const starts = [data.byId.get(origin), ...own].filter(Boolean);
    const columns = reached(starts, (column) =>
      column.out.filter(carries).map((edge) => edge.to),
    ).filter((column) => column.table.kind !== "upstream");
    return {
      origin,
      columns,
      exposures: [...new Set(columns.flatMap((column) => exposuresOf(column)))],
    };
  });
  flows.sort(
    (a, b) => b.exposures.length - a.exposures.length || b.columns.length - a.columns.length,
  );
  const cellsOf = ({ origin, columns, exposures }) => {
    const hashed = columns.filter((column) => column.piiHandling === "hashed").length;
    return [
      idLink(origin),
      spaced(columns[0].piiClass),
      [
        hashed < columns.length && badge(`${columns.length - hashed} may be readable`, "pii"),
        hashed > 0 && badge(`${hashed} hashed`, "hashed"),
      ],
      linkList(exposures, 3),
    ];
  };
  return card(
    "Where personal data flows",
    grid(
      ["Enters at", "Class", "Columns", "Reaches"],
      flows,
      cellsOf,
      "No personal data was found.",
      FIRST_ROWS,
    ),
  );
}

function exposuresCard(exposures) {
  const state = (table) =>
    table.staleReason ? badge("stale", "gap") : table.lastSynced && badge("fresh", "good");
  const cellsOf = (table) => [nodeLink(table), table.owner, state(table)];
  return card(
    "Dashboards and other readers",
    grid(["Name", "Owner", "Data"], exposures, cellsOf, "dbt declares no exposure.", FIRST_ROWS),
  );
}

function eventCards() {
  const change = (each) => [
    h("time", null, moment(each.detected_at)),
    spaced(each.change_type),
    idLink(each.subject_id ?? each.connection_name),
    each.changed_by,
  ];
  const failure = (each) => [
    h("time", null, moment(each.ended_at)),
    each.connection_name,
    h("span", { class: "clamp" }, each.reason),
  ];
  return [
    card(
      "Recent schema changes",
      grid(["When", "Change", "Of", "By"], data.changes, change, "None is on record.", 6),
    ),
    card(
      "Failed syncs",
      grid(["When", "Connection", "Reason"], data.failures, failure, "None is on record.", 6),
    ),
  ];
}

export function overviewPage() {
  const columns = data.columns.filter((column) => isInWarehouse(column.table));
  const personal = columns.filter((column) => column.piiClass),
    { traced, described } = coverageOf(columns);
  const gaps = data.nodes.filter((node) => !node.gaps.every(isCut));
  const exposures = data.tables.filter((table) => table.kind === "exposure");
  const stale = exposures.filter((table) => table.staleReason).length;
  const gapCells = (node) => [nodeLink(node), node.gaps.join("; ")];
  return [
    h(
      "div",
      { class: "title" },
      h(
        "div",
        null,
        h("h1", null, "Overview"),
        h(
          "p",
          { class: "muted" },
          `${counted(columns.length, "column")} in ${counted(data.tables.filter(isInWarehouse).length, "table")}`,
          data.syncedOn && `, as synced on ${data.syncedOn}`,
          data.isLimited && ". You see some schemas only, and data may flow on from them.",
        ),
      ),
    ),
    h(
      "div",
      { class: "figures" },
      figure(percent(traced), "of columns traced"),
      figure(percent(described), "of columns described"),
      figure(number(personal.length), "columns with personal data"),
      figure(
        number(gaps.length),
        gaps.length === 1 ? "gap in lineage" : "gaps in lineage",
        gaps.length ? "bad" : "",
      ),
      exposures.length > 0 &&
        figure(`${stale} of ${number(exposures.length)}`, "dashboards stale", stale ? "bad" : ""),
    ),
    h(
      "div",
      { class: "halves" },
      h(
        "div",
        null,
        piiFlowsCard(personal),
        coverageCard(columns),
        card("Not traced", grid(["Where", "Why"], gaps, gapCells, "Everything is traced.", 6)),
      ),
      h("div", null, exposuresCard(exposures), eventCards()),
    ),
  ];
}

export function tablesPage() {
  const tables = data.tables.filter((table) => table.kind !== "test");
  const cellsOf = (table) => [
    nodeLink(table, table.name),
    table.place,
    kindOf(table),
    table.owner,
    h("span", { class: "clamp" }, table.description),
    table.columns.some((column) => column.piiClass) && badge("personal data", "pii"),
  ];
  return [
    h("div", { class: "title" }, h("h1", null, "Tables")),
    h(
      "section",
      { class: "card" },
      grid(
        ["Name", "In", "Kind", "Owner", "Description", ""],
        tables,
        cellsOf,
        "There are no tables.",
        100,
      ),
    ),
  ];
}
