// What was decided, with an undo for each decision, and the decisions that are orphaned.
import { data, fullName } from "portal/data.js";
import { counted, fill, h, moment, spaced, toast } from "portal/dom.js";
import { badge, card, idLink } from "portal/parts.js";
import { changeRoute, currentRoute, hrefOf } from "portal/route.js";
import { searchBox } from "portal/search.js";
import { callServer, change, query } from "portal/server.js";
import { keeping, keepTyped } from "portal/typed.js";

/**
 * @typedef {object} Decided
 * @property {string} id
 * @property {string} action
 * @property {string} reviewer
 * @property {string} decided_at
 * @property {string | null} note
 * @property {string[]} subject_ids
 * @property {string[]} description_ids
 * @property {string | null} kind
 * @property {string | null} text
 * @property {string | null} anchored_at
 * @property {string | null} attached_from
 * @property {string | null} undone_by
 * @property {string | null} undone_at
 * @property {string[]} decided_since
 */
/** @typedef {{ description_id: string, subject_id: string, kind: string, text: string, decision: string, has_pii: boolean, likely_heirs: string[] }} Orphan */

const PAGE = 50;
/** @type {Record<string, string>} */
const DONE = {
  approve: "Approved",
  edit: "Edited",
  reject: "Rejected",
  mark: "Marked",
  attach: "Attached",
  discard: "Discarded",
};

/** @param {string | null} time */
function when(time) {
  return moment(time?.replace("T", " "));
}

/** @param {Decided} decided */
export function byline(decided) {
  return `${DONE[decided.action]} by ${decided.reviewer}, ${when(decided.decided_at)}`;
}

/** @param {string[]} ids */
export function idLinks(ids, most = 8) {
  const links = ids.slice(0, most).map((id, n) => [n > 0 && ", ", idLink(id)]);
  return [...links.flat(), ids.length > most && ` and ${ids.length - most} more`];
}

/** @param {Decided} decided */
export function undoButton(decided) {
  if (decided.undone_at)
    return h(
      "span",
      { class: "muted" },
      `Undone by ${decided.undone_by}, ${when(decided.undone_at)}`,
    );
  if (decided.decided_since.length)
    return h("span", { class: "muted" }, "A later decision stands.");
  const onclick = () =>
    change("undo", { id: decided.id }, "Undone. The next run updates the warehouse.");
  return h("button", { onclick }, "Undo");
}

/** @param {Decided} decided */
function decidedItem(decided) {
  const { subject_ids: ids, kind, text, note, anchored_at: anchor, attached_from: from } = decided;
  return h(
    "li",
    { class: decided.undone_at ? "is-undone" : null },
    h(
      "div",
      null,
      h("strong", null, idLinks(ids)),
      kind && badge(spaced(kind)),
      h(
        "div",
        { class: "muted" },
        byline(decided),
        from && `, from ${from}`,
        anchor && [", and anchored at ", idLink(anchor)],
      ),
      text && h("p", { class: "prose" }, text),
      note && h("p", { class: "prose muted" }, `Note: ${note}`),
    ),
    undoButton(decided),
  );
}

/**
 * @param {number} total
 * @param {string} noun
 */
function pager(total, noun) {
  const offset = offsetOf();
  /** @type {(to: number, label: string) => HTMLElement} */
  const link = (to, label) =>
    h("a", { href: hrefOf({ ...currentRoute(), offset: to || null }) }, label);
  const range =
    total > PAGE ? `${Math.min(offset + 1, total)} to ${Math.min(offset + PAGE, total)} of ` : "";
  return h(
    "div",
    { class: "tools pager" },
    h("span", { class: "muted" }, range + counted(total, noun)),
    offset > 0 && link(Math.max(0, offset - PAGE), "Previous"),
    offset + PAGE < total && link(offset + PAGE, "Next"),
  );
}

function offsetOf() {
  return Math.max(0, Math.trunc(Number(currentRoute().offset)) || 0);
}

export function decidedPage() {
  const { on } = currentRoute(),
    list = h("div");
  callServer(`history?${query({ id: on, offset: offsetOf(), limit: PAGE })}`).then(
    (/** @type {{ total: number, decisions: Decided[] }} */ { total, decisions }) =>
      fill(
        list,
        total
          ? [
              pager(total, "decision"),
              h(
                "ol",
                { class: "card entries", "aria-label": "Decisions" },
                decisions.map(decidedItem),
              ),
            ]
          : h("p", { class: "empty" }, "Nothing has been decided."),
      ),
    toast,
  );
  const filter = on
    ? [
        h("span", null, "Only ", idLink(on)),
        h(
          "button",
          { class: "more", onclick: () => changeRoute({ on: null, offset: null }) },
          "Show all",
        ),
      ]
    : searchBox("Only one table or column", (node) => changeRoute({ on: node.id, offset: null }));
  return [h("div", { class: "tools filters" }, filter), list];
}

/** @param {string} id */
function heirOption(id) {
  const node = data.byId.get(id);
  return h("option", { value: id, title: id }, node ? fullName(node) : id);
}

/** @param {Orphan[]} orphans All of one subject. */
function orphanCard(orphans) {
  const { subject_id: id, likely_heirs: heirs } = orphans[0],
    key = `attach ${id}`;
  const note = keeping(
    key,
    h("input", { type: "text", "aria-label": "A note", placeholder: "A note" }),
  );
  const heir = h(
    "select",
    { "aria-label": "The heir", hidden: !heirs.length },
    heirs.map(heirOption),
  );
  const attach = () =>
    change(
      "attach",
      { id, heir_id: heir.value, note: note.value || null },
      "Attached. The next run updates the warehouse.",
      () => keepTyped(key, null),
    );
  const button = h(
    "button",
    { class: "primary", disabled: !heirs.length, onclick: attach },
    "Attach",
  );
  const other = searchBox(heirs.length ? "Or find another heir" : "Find its heir", (node) => {
    heir.append(heirOption(node.id));
    [heir.value, heir.hidden, button.disabled] = [node.id, false, false];
  });
  const lines = orphans.map((orphan) =>
    h(
      "p",
      { class: "prose" },
      badge(spaced(orphan.kind), orphan.has_pii ? "pii" : ""),
      orphan.decision === "reject" && badge("rejected", "gap"),
      ` ${orphan.text}`,
    ),
  );
  return card(id, lines, h("div", { class: "tools filters" }, heir, other, note, button));
}

export function orphansPage() {
  const list = h("div", { class: "orphans" });
  callServer("orphans?limit=10000").then((/** @type {{ orphans: Orphan[] }} */ { orphans }) => {
    /** @type {Map<string, Orphan[]>} */
    const bySubject = new Map();
    for (const each of orphans)
      bySubject.set(each.subject_id, [...(bySubject.get(each.subject_id) ?? []), each]);
    const shown = [...bySubject.values()].slice(offsetOf(), offsetOf() + PAGE);
    fill(
      list,
      orphans.length
        ? [
            h(
              "p",
              null,
              "These tables and columns are gone. Attach their decisions to what has taken their place.",
            ),
            pager(bySubject.size, "name"),
            shown.map(orphanCard),
          ]
        : h("p", { class: "empty" }, "No decision is orphaned."),
    );
  }, toast);
  return list;
}
