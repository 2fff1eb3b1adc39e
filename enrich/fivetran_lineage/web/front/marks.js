// A steward's word on whether a column holds personal data.
import { byline, undoButton } from "portal/decided.js";
import { fill, h, spaced, toast } from "portal/dom.js";
import { card, idLink } from "portal/parts.js";
import { hrefOf } from "portal/route.js";
import { callServer, change, isSteward, query } from "portal/server.js";
import { keeping, keepTyped } from "portal/typed.js";

/** @import { Decided } from "portal/decided.js" */

/**
 * The column, and each before it whose values it repeats. A mark is kept on the last.
 * @param {Column} column
 */
function copiedColumns(column) {
  const chain = [column];
  for (const each of chain) {
    const [edge, ...others] = each.into.filter(({ from }) => from.table !== each.table);
    const isCopy = edge?.role === "identity" && !others.length && !edge.flags.includes("m");
    if (isCopy && edge.from.table && !chain.includes(edge.from)) chain.push(edge.from);
  }
  return chain;
}

/**
 * The nearest mark that stands on the column, or on one that it copies.
 * @param {Column} column
 */
async function standingMark(column) {
  /** @type {{ decisions: Decided[] }} */
  const { decisions } = await callServer(`history?${query({ kind: "pii_class", limit: 10000 })}`);
  // A later decision may have taken a mark back, or only have attached it here.
  const holds = (/** @type {Decided} */ mark) =>
    !mark.decided_since.length || mark.text === column.piiClass;
  const marks = decisions.filter(
    (each) => each.action === "mark" && !each.undone_at && holds(each),
  );
  for (const { id } of copiedColumns(column)) {
    const mark = marks.find((each) =>
      (each.anchored_at ? [each.anchored_at] : each.subject_ids).includes(id),
    );
    if (mark) return mark;
  }
  // Its origin may be in a schema that this steward cannot see.
  return marks.find((each) => each.subject_ids.includes(column.id));
}

/**
 * @param {Column} column
 * @param {Decided} mark
 */
function markItem(column, mark) {
  const home = mark.anchored_at ?? mark.subject_ids[0],
    isNone = mark.text === "none";
  return h(
    "div",
    { class: "remark" },
    h(
      "p",
      null,
      h("strong", null, isNone ? "Not personal data" : spaced(mark.text ?? "")),
      h("span", { class: "muted" }, ` · ${byline(mark)}`),
    ),
    mark.note && h("p", { class: "prose" }, mark.note),
    home !== column.id &&
      h(
        "p",
        null,
        isNone ? "The mark is on " : "The mark is anchored at the origin, ",
        idLink(home),
        ", and holds for every copy of that.",
      ),
    undoButton(mark),
  );
}

/** @param {Subject} node */
export function markCard(node) {
  if (!node.table || !isSteward()) return null;
  const key = `mark ${node.id}`,
    standing = h("div");
  const note = keeping(
    key,
    h("input", { type: "text", "aria-label": "Why it is marked", placeholder: "Why" }),
  );
  const save = () =>
    change(
      "marks",
      { column_id: node.id, pii_class: choice.value, note: note.value || null },
      (reply) =>
        reply.recorded ? "Marked. The next run updates the tags." : "It has that mark already.",
      () => keepTyped(key, null),
    );
  const button = h("button", { disabled: true, onclick: save }, "Mark");
  const onchange = () => {
    button.disabled = !choice.value;
  };
  const choice = h(
    "select",
    { "aria-label": "What it holds", onchange },
    h("option", { value: "" }, "This column holds…"),
    h("option", { value: "none" }, "no personal data"),
  );
  callServer("choices").then(
    (/** @type {{ classes: string[] }} */ { classes }) =>
      choice.append(...classes.map((value) => h("option", { value }, spaced(value)))),
    toast,
  );
  standingMark(node).then((mark) => fill(standing, mark && markItem(node, mark)), toast);
  return card(
    "Mark as personal data, or as not",
    standing,
    h("div", { class: "form" }, choice, note, button),
    h(
      "a",
      { href: hrefOf({ page: "review", tab: "decided", on: node.id }) },
      "All that was decided on this column",
    ),
  );
}
