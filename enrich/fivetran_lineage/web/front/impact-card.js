// The card that lists what a change to a table or a column affects, and whom to tell.
import { data, fullName, groupedBy, isCut, tableOf } from "portal/data.js";
import { capitalized, counted, fill, h } from "portal/dom.js";
import { affectedBy, EFFECTS } from "portal/impact.js";
import { badge, card, grid, linkList, nodeLink } from "portal/parts.js";
import { currentRoute, noteInRoute } from "portal/route.js";
import { saveTable } from "portal/saving.js";

/** @import { Affected } from "portal/impact.js" */

const CHANGES = { drop: "is dropped", rename: "is renamed", values: "gets other values" };
/** @type {Record<string, string>} */
const TONES = { breaks: "gap", unknown: "hashed", changes: "pii" };
/** @type {Record<string, string>} */
const DETAILS = { rename: "The new name, if you know it", retype: "The new type, such as varchar" };

/** @param {Affected[]} affected */
function headline(affected) {
  const parts = EFFECTS.flatMap((effect) => {
    const kinds = groupedBy(
      affected.filter((each) => each.effect === effect),
      (each) => each.kind,
    );
    const nouns = [...kinds].map(([kind, each]) => counted(each.length, kind));
    return nouns.length ? `${capitalized(effect)}: ${nouns.join(", ")}.` : [];
  });
  return parts.join(" ") || `Nothing ${data.isLimited ? "that you may see " : ""}is affected.`;
}

/** @param {Affected[]} listed */
function owners(listed) {
  const byOwner = groupedBy(
    listed.filter((each) => each.kind !== "test"),
    (each) => each.owner,
  );
  const named = [...byOwner.keys()].filter(Boolean).sort();
  const unowned = byOwner.get(null)?.length;
  const rest = unowned ? `No owner is set for ${unowned} of these.` : "";
  return h(
    "p",
    null,
    named.length > 0 && [h("strong", null, "Tell: "), `${named.join(", ")}. `],
    h("span", { class: "muted" }, rest),
  );
}

/** @param {Affected[]} affected */
function affectedGrid(affected) {
  const nodes = (/** @type {Affected} */ each) => data.byId.get(each.id) ?? [];
  const columns = groupedBy(
    affected.filter((each) => each.kind === "column").flatMap(nodes),
    tableOf,
  );
  const cellsOf = (/** @type {Affected} */ each) => {
    const node = data.byId.get(each.id);
    const own = (node && columns.get(tableOf(node))) ?? [];
    return [
      [
        node ? nodeLink(node, each.name) : each.name,
        h("span", { class: "muted" }, ` ${each.kind}`),
      ],
      [badge(each.effect, TONES[each.effect]), each.needs_edit && badge("needs an edit")],
      each.owner,
      [
        each.reason,
        own.length > 0 &&
          h(
            "div",
            { class: "muted" },
            "Columns: ",
            linkList(own, own.length, (column) => column.name),
          ),
      ],
    ];
  };
  const listed = affected.filter((each) => each.kind !== "column");
  return (
    listed.length > 0 && [
      owners(listed),
      grid(["What", "Effect", "Owner", "Why"], listed, cellsOf, ""),
    ]
  );
}

/**
 * @param {Subject} node
 * @param {string} change
 */
async function result(node, change) {
  const affected = await affectedBy(node, change);
  const reached = [node, ...affected.flatMap((each) => data.byId.get(each.id) ?? [])];
  const save = () =>
    saveTable(
      `${fullName(node)} ${change.split(":")[0]}`,
      ["effect", "kind", "name", "owner", "needs_edit", "reason", "id"],
      affected,
    );
  return [
    h(
      "div",
      { class: "tools" },
      h("strong", { class: "spacer" }, headline(affected)),
      affected.length > 0 && h("button", { onclick: save }, "Export as CSV"),
    ),
    reached.some((each) => each.gaps.some(isCut)) &&
      h(
        "p",
        { class: "warning" },
        "Its lineage goes on in a schema that you may not see, so more may be affected.",
      ),
    affectedGrid(affected),
  ];
}

/**
 * @param {Subject} node
 * @param {string} change
 */
async function answer(node, change) {
  if (change === "retype" && data.answers) {
    return h(
      "p",
      null,
      "A new type is judged against each model's SQL, which this file does not hold. Use ",
      h("code", null, "lineage serve"),
      ", or ",
      h("code", null, "lineage impact COLUMN --change retype:TYPE"),
      ".",
    );
  }
  if (change === "retype") return h("p", { class: "muted" }, "Type the new type, and press Enter.");
  return result(node, change).catch((error) => h("p", { class: "warning" }, error.message));
}

/** @param {Subject} node */
export function impactCard(node) {
  // No edge leaves a nested field, which must not pass for "nothing reads it".
  const holder = node.into.find((edge) => edge.evidence === "schema")?.from;
  if (holder) {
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
  }
  const changes = {
    ...CHANGES,
    ...(node.table ? { retype: "gets another type" } : { values: "gets other rows" }),
  };
  const [chosen, ...rest] = (currentRoute().change ?? "").split(":");
  const kind = h(
    "select",
    { id: "change", "aria-label": "The kind of change", onchange: () => show("") },
    Object.entries(changes).map(([value, text]) =>
      h("option", { value, selected: value === chosen }, text),
    ),
  );
  const detail = h("input", { type: "text" });
  detail.addEventListener("change", () => show(detail.value.trim()));
  const body = h("div", { class: "impact", "aria-live": "polite" });
  let latest = "";

  /** @param {string} given The new name or type. */
  async function show(given) {
    detail.hidden = Boolean(data.answers) || !node.table || !DETAILS[kind.value];
    detail.value = detail.hidden ? "" : given;
    detail.placeholder = detail.ariaLabel = DETAILS[kind.value] ?? "";
    const change = detail.value ? `${kind.value}:${detail.value}` : kind.value;
    if (latest) noteInRoute({ change });
    latest = change;
    fill(body, h("p", { class: "muted" }, "Working it out…"));
    const shown = await answer(node, change);
    if (latest === change) fill(body, shown);
  }
  show(rest.join(":"));
  return card("Impact", h("div", { class: "tools" }, `If ${node.name}`, kind, detail), body);
}
