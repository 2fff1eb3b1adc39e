// The first page: coverage, personal data, recent changes and failures.
import { data, exposuresOf, groupedBy, reached } from "portal/data.js";
import { counted, h, moment, number, spaced } from "portal/dom.js";
import {
  coveredColumns,
  dashboards,
  freshnessBadge,
  freshnessOf,
  gaps,
  personalColumns,
  whereTheyAre,
} from "portal/lists.js";
import { badge, card, grid, idLink, linkList, nodeLink } from "portal/parts.js";
import { hrefOf } from "portal/route.js";

const FIRST_ROWS = 8;

/** @param {Column[]} columns */
function coverageOf(columns) {
  const share = (/** @type {Column[]} */ some) => some.length / (columns.length || 1);
  return {
    traced: share(columns.filter((column) => column.status !== "gap")),
    described: share(columns.filter((column) => column.description)),
  };
}

/**
 * Rounded down, so that 100% means all.
 * @param {number} share
 */
function percent(share) {
  return `${Math.floor(share * 1000) / 10}%`;
}

/**
 * @param {string} page Its list.
 * @param {string} value
 * @param {string} label
 */
function figure(page, value, label, detail = "", tone = "") {
  return h(
    "a",
    { class: `card figure ${tone}`, href: hrefOf({ page }) },
    h("strong", null, value),
    h("span", null, label),
    h("small", { class: "muted" }, detail),
  );
}

/** @param {Table[]} tables */
function staleFigure(tables) {
  const states = groupedBy(tables, freshnessOf);
  const [stale, unknown] = [states.get("stale")?.length ?? 0, states.get("unknown")?.length ?? 0];
  if (unknown === tables.length)
    return figure(
      "dashboards",
      "Unknown",
      "whether dashboards are stale",
      "There is no freshness data",
    );
  const value = `${number(stale)} of ${number(tables.length - unknown)}`;
  return figure(
    "dashboards",
    value,
    "dashboards stale",
    unknown ? `It is unknown for ${number(unknown)} more` : "",
    stale ? "bad" : "",
  );
}

/** @param {Column[]} columns */
function coverageCard(columns) {
  const schemas = [...groupedBy(columns, (column) => column.table.place)];
  return card(
    "Coverage",
    grid(
      ["Schema", "Columns", "Traced", "Described"],
      schemas,
      ([schema, each]) => [
        schema,
        number(each.length),
        ...Object.entries(coverageOf(each)).map(([name, share]) =>
          h(
            "a",
            { class: "bar", href: hrefOf({ page: `un${name}`, schema }) },
            h("progress", { max: 1, value: share, "aria-hidden": "true" }),
            percent(share),
          ),
        ),
      ],
      "There are no columns.",
      FIRST_ROWS,
    ),
  );
}

/** @param {Column[]} personal */
function piiFlowsCard(personal) {
  const carried = (/** @type {Column} */ column) =>
    column.out.flatMap(({ flags, to }) => (to.table && flags.includes("p") ? to : []));
  // A column names one origin, but several can meet in it. So each origin is followed itself.
  const flows = [...groupedBy(personal, (column) => column.piiOrigin ?? "")].map(
    ([origin, own]) => {
      const columns = reached(own, carried);
      return { origin, columns, exposures: [...new Set(columns.flatMap(exposuresOf))] };
    },
  );
  flows.sort(
    (a, b) => b.exposures.length - a.exposures.length || b.columns.length - a.columns.length,
  );
  return card(
    "Where personal data flows",
    grid(
      ["Enters at", "Class", "Columns", "Reaches"],
      flows,
      ({ origin, columns, exposures }) => {
        const hashed = columns.filter((column) => column.piiHandling === "hashed").length;
        return [
          idLink(origin),
          spaced(columns[0].piiClass ?? ""),
          [
            hashed < columns.length && badge(`${columns.length - hashed} may be readable`, "pii"),
            hashed > 0 && badge(`${hashed} hashed`, "hashed"),
          ],
          linkList(exposures, 3),
        ];
      },
      "No personal data was found.",
      FIRST_ROWS,
    ),
  );
}

/** @param {Table[]} tables */
function dashboardsCard(tables) {
  return card(
    "Dashboards and other readers",
    grid(
      ["Name", "Owner", "Data"],
      tables,
      (table) => [nodeLink(table), table.owner, freshnessBadge(table)],
      "dbt declares no exposure.",
      FIRST_ROWS,
    ),
  );
}

function eventCards() {
  return [
    card(
      "Recent schema changes",
      grid(
        ["When", "Change", "Of", "By"],
        data.changes,
        (each) => [
          h("time", null, moment(each.detected_at)),
          spaced(each.change_type),
          idLink(each.subject_id ?? each.connection_name ?? ""),
          each.changed_by,
        ],
        "None is on record.",
        6,
      ),
    ),
    card(
      "Failed syncs",
      grid(
        ["When", "Connection", "Reason"],
        data.failures,
        (each) => [
          h("time", null, moment(each.ended_at)),
          each.connection_name,
          h("span", { class: "clamp" }, each.reason),
        ],
        "None is on record.",
        6,
      ),
    ),
  ];
}

export function overviewPage() {
  const [columns, personal, found, readers] = [
    coveredColumns(),
    personalColumns(),
    gaps(),
    dashboards(),
  ];
  const { traced, described } = coverageOf(columns);
  const tables = new Set(columns.map((column) => column.table));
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
          `${counted(columns.length, "column")} in ${counted(tables.size, "table")}`,
          data.syncedOn && `, as synced on ${data.syncedOn}`,
          data.isLimited && ". You see some schemas only, and data may flow on from them.",
        ),
      ),
    ),
    h(
      "div",
      { class: "figures" },
      figure("untraced", percent(traced), "of columns traced"),
      figure("undescribed", percent(described), "of columns described"),
      figure(
        "personal",
        number(personal.length),
        "columns with personal data",
        whereTheyAre(personal),
      ),
      figure(
        "gaps",
        number(found.length),
        found.length === 1 ? "gap in lineage" : "gaps in lineage",
        "",
        found.length ? "bad" : "",
      ),
      readers.length > 0 && staleFigure(readers),
    ),
    h(
      "div",
      { class: "halves" },
      h(
        "div",
        null,
        piiFlowsCard(personal),
        coverageCard(columns),
        card(
          "Not traced",
          grid(
            ["Where", "Why"],
            found,
            ({ node, reason }) => [nodeLink(node), reason],
            "Everything is traced.",
            6,
          ),
        ),
      ),
      h("div", null, dashboardsCard(readers), eventCards()),
    ),
  ];
}
