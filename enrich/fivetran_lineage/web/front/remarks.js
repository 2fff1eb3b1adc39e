// Notes and manual edges on a table or a column.

import { data, fullName } from "portal/data.js";
import { h, moment, toast } from "portal/dom.js";
import { card, idLink } from "portal/parts.js";
import { searchBox } from "portal/search.js";
import { callServer, isSteward, reloadData } from "portal/server.js";

const ACTIONS = {
  note: "Add a note",
  add: "Add an edge from…",
  suppress: "Mark as wrong the edge from…",
};

/**
 * @param {string} path
 * @param {string} method
 * @param {unknown} body
 * @param {string} message
 */
async function changeRemarks(path, method, body, message) {
  try {
    await callServer(path, method, body);
    await reloadData();
    dispatchEvent(new Event("hashchange"));
    toast(message);
  } catch (error) {
    toast(error);
  }
}

/** @param {Subject} node */
function remarkForm(node) {
  /** @type {Subject | null} */
  let from = null;
  const picker = searchBox("Find the column", (chosen, input) => {
    [from, input.value] = [chosen, fullName(chosen)];
  });
  picker.addEventListener("input", () => {
    from = null;
  });
  const onchange = () => {
    picker.hidden = action.value === "note";
  };
  const action = h(
    "select",
    { "aria-label": "What to add", onchange },
    Object.entries(ACTIONS).map(([value, text]) => h("option", { value }, text)),
  );
  const reason = h("textarea", {
    rows: 2,
    "aria-label": "The note, or why",
    placeholder: "The note, or why",
  });
  const save = () => {
    const body = { action: action.value, to_id: node.id, from_id: from?.id, reason: reason.value };
    changeRemarks(
      "remarks",
      "POST",
      body,
      action.value === "note" ? "Saved." : "Saved. The graph has it after the next run.",
    );
  };
  onchange();
  return h(
    "div",
    { class: "form" },
    action,
    picker,
    reason,
    h("button", { onclick: save }, "Save"),
  );
}

/** @param {Remark} remark */
function remarkItem(remark) {
  const edge =
    remark.from_id &&
    h(
      "div",
      null,
      remark.action === "add" ? "Added: " : "Wrong: ",
      idLink(remark.from_id),
      " → ",
      idLink(remark.to_id),
    );
  const withdraw = () => changeRemarks(`remarks/${remark.id}`, "DELETE", undefined, "Withdrawn.");
  return h(
    "div",
    { class: "remark" },
    edge,
    h("p", { class: "prose" }, remark.reason),
    h(
      "span",
      { class: "muted" },
      `${remark.author}, ${remark.created_at ? moment(remark.created_at) : "in a file"} `,
    ),
    isSteward() &&
      remark.created_at &&
      h("button", { class: "more", onclick: withdraw }, "Withdraw"),
  );
}

/** @param {Subject} node */
export function remarksCard(node) {
  const remarks = data.remarks.filter((remark) => [remark.to_id, remark.from_id].includes(node.id));
  if (!remarks.length && !isSteward()) return null;
  return card("Notes and manual edges", remarks.map(remarkItem), isSteward() && remarkForm(node));
}
