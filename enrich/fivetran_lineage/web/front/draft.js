// One draft of the queue: its text as the steward has it, beside its evidence and any rival text.
import { findsRows } from "portal/computations.js";
import { data } from "portal/data.js";
import { byline, idLinks } from "portal/decided.js";
import { fill, h, spaced, toast } from "portal/dom.js";
import { formulaCard } from "portal/formula-card.js";
import { badge, card, hopsGrid, idLink } from "portal/parts.js";
import { edgesOf, pathOf } from "portal/path.js";
import { drawPath } from "portal/picture.js";
import { callServer, query } from "portal/server.js";
import { keepTyped, typed, typedKeys } from "portal/typed.js";
import { frameFor } from "portal/viewer.js";

/** @import { Decided } from "portal/decided.js" */
/**
 * @typedef {object} Draft
 * @property {string} description_id
 * @property {string} subject_id
 * @property {string} kind
 * @property {string} text
 * @property {string} status It is "decided" or "gone" if only the steward's text keeps it listed.
 * @property {string} [author]
 * @property {string | null} [flag]
 * @property {string | null} [suggestion]
 * @property {boolean} [needs_reading]
 * @property {string[]} also_for
 * @property {Decided} [theirs]
 */
/** @typedef {{ subject_id: string, kind: string, base: string, text?: string, note?: string }} Edit */

/**
 * Not by the draft's id, which a new draft does not keep.
 * @param {{ subject_id: string, kind: string }} draft
 */
export function keyOf(draft) {
  return `draft ${draft.kind} ${draft.subject_id}`;
}

/**
 * @param {Draft} draft
 * @returns {Edit | null}
 */
export function editOf(draft) {
  return typed(keyOf(draft));
}

/**
 * The drafts on which the steward has typed, and which the queue does not list.
 * @param {Draft[]} listed
 */
export async function unlistedDrafts(listed) {
  const keys = new Set(listed.map(keyOf));
  /** @type {Edit[]} */
  const edits = typedKeys("draft ")
    .filter((key) => !keys.has(key))
    .sort()
    .map(typed)
    .filter(Boolean);
  return await Promise.all(edits.map(draftOf));
}

/**
 * @param {Edit} edit
 * @returns {Promise<Draft>}
 */
async function draftOf({ subject_id, kind, base }) {
  const which = query({ id: subject_id, kind });
  const [waiting] = (await callServer(`reviews?${which}`)).descriptions;
  if (waiting) return waiting;
  /** @type {Decided[]} */
  const decisions = (await callServer(`history?${which}`)).decisions;
  const theirs = data.byId.has(subject_id)
    ? decisions.find((each) => !each.undone_at && each.subject_ids.includes(subject_id))
    : undefined;
  const description_id = theirs?.description_ids[theirs.subject_ids.indexOf(subject_id)] ?? "";
  return {
    description_id,
    subject_id,
    kind,
    text: theirs?.text ?? base,
    status: theirs ? "decided" : "gone",
    also_for: [],
    theirs,
  };
}

/** @param {string} letter */
export function keyCap(letter) {
  return h("kbd", { "aria-hidden": "true" }, letter);
}

/** @param {Draft} draft */
function evidenceFor(draft) {
  const node = data.byId.get(draft.subject_id);
  if (!node) return null;
  const down = draft.kind === "pii_narrative" ? null : 0;
  const body = h("div");
  const draw = async () => {
    const path = pathOf(node, { up: null, down, indirect: false, opened: new Set() });
    const hops = node.table ? edgesOf(path) : node.into.filter((edge) => edge.from.table);
    fill(body, frameFor(drawPath(path, { byPii: true })), hops.length > 0 && hopsGrid(hops));
    if (await findsRows(path.nodes).catch(toast)) draw();
  };
  draw();
  return [card("Evidence", body), down === 0 && formulaCard(node)];
}

/**
 * What stands against the steward's own words.
 * @param {Draft} draft
 */
function rivalOf(draft) {
  const { theirs } = draft,
    edit = editOf(draft);
  if (draft.status === "gone")
    return h(
      "p",
      { class: "warning" },
      "This draft has gone, or its table or column has. Copy your text if you still need it.",
    );
  if (!theirs && (edit?.text === undefined || edit.base === draft.text)) return null;
  return [
    h(
      "div",
      { class: "theirs" },
      h(
        "strong",
        null,
        theirs ? byline(theirs) : "The draft has changed since you began. It now says:",
      ),
      h("p", { class: "prose" }, draft.text),
      theirs?.note && h("p", { class: "prose muted" }, `Note: ${theirs.note}`),
    ),
    h("p", null, h("strong", null, "Yours")),
  ];
}

/**
 * @param {Draft} draft
 * @param {{ decide: (decision: "approve" | "reject") => void, onEdit: () => void, onDiscard: () => void }} desk
 */
export function draftView(draft, { decide, onEdit, onDiscard }) {
  const edit = editOf(draft),
    { subject_id, kind, suggestion } = draft;
  const isWaiting = !draft.theirs && draft.status !== "gone";
  const base = edit && (edit.text !== undefined || !isWaiting) ? edit.base : draft.text;
  function oninput() {
    const text = editor.value === draft.text && isWaiting ? undefined : editor.value;
    const isEmpty = text === undefined && !note.value;
    keepTyped(keyOf(draft), !isEmpty && { subject_id, kind, base, text, note: note.value });
    discard.hidden = isEmpty;
    onEdit();
  }
  const editor = h("textarea", { rows: 4, "aria-label": "The text", oninput });
  editor.value = edit?.text ?? base;
  const note = h("input", {
    type: "text",
    "aria-label": "A note",
    placeholder: "A note, or why it is rejected",
    value: edit?.note,
    oninput,
  });
  const forget = () => {
    keepTyped(keyOf(draft), null);
    onDiscard();
  };
  const discard = h(
    "button",
    { hidden: !edit, onclick: forget },
    draft.theirs ? "Keep theirs" : "Discard my text",
  );
  const suggest = () => {
    editor.value = suggestion ?? "";
    oninput();
  };
  const keys = [
    keyCap("j"),
    keyCap("k"),
    " move",
    keyCap("e"),
    " edit",
    keyCap("Ctrl ⏎"),
    " approve the edit",
    keyCap("n"),
    " note",
    keyCap("x"),
    " mark",
  ];
  const buttons = draft.status !== "gone" && [
    h(
      "button",
      { class: "primary", onclick: () => decide("approve") },
      isWaiting ? ["Approve", keyCap("a")] : "Replace it with mine",
    ),
    draft.theirs?.action !== "reject" &&
      h(
        "button",
        { onclick: () => decide("reject") },
        isWaiting ? ["Reject", keyCap("r")] : "Reject theirs",
      ),
  ];
  const cards = [
    card(
      [idLink(subject_id), badge(spaced(kind)), draft.author && badge(`by ${draft.author}`)],
      draft.flag && h("p", { class: "warning" }, draft.flag),
      draft.status === "stale" &&
        h("p", { class: "warning" }, "Its lineage has changed since this was approved."),
      draft.also_for.length > 0 &&
        h(
          "p",
          { class: "muted prose" },
          "This decision is also for ",
          idLinks(draft.also_for, Infinity),
          ".",
        ),
      rivalOf(draft),
      h("div", { class: "form" }, editor, note),
      suggestion &&
        h("p", null, `Suggested now: ${suggestion} `, h("button", { onclick: suggest }, "Use it")),
      h(
        "div",
        { class: "tools" },
        buttons,
        discard,
        h("span", { class: "spacer" }),
        isWaiting && h("span", { class: "muted keys" }, keys),
      ),
    ),
    evidenceFor(draft),
  ];
  return { cards, editor, note };
}
