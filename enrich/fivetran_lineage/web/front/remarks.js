// Notes and manual edges on a table or a column.

import { data, fullName } from "portal/data.js";
import { fill, h, moment } from "portal/dom.js";
import { card, idLink } from "portal/parts.js";
import { searchBox } from "portal/search.js";
import { change, isSteward } from "portal/server.js";
import { keepTyped, typed } from "portal/typed.js";

const ACTIONS = {
  note: "Add a note",
  add: "Add an edge from…",
  suppress: "Mark as wrong the edge from…",
};

/** @param {Subject} node */
function remarkForm(node) {
  const key = `remark ${node.id}`;
  /** @type {{ action?: string, from_id?: string, reason?: string }} */
  const kept = typed(key) ?? {};
  let from = data.byId.get(kept.from_id ?? "");
  const picker = searchBox("Find the column", (chosen, input) => {
    [from, input.value] = [chosen, fullName(chosen)];
    update();
  });
  picker.addEventListener("input", () => {
    from = undefined;
  });
  const inputs = [...new Set(node.into.map((edge) => edge.from))].filter((each) => each.table);
  const wrong = h(
    "select",
    { "aria-label": "The edge that is wrong" },
    inputs.map((each) => h("option", { value: each.id, selected: each === from }, fullName(each))),
  );
  const actions = Object.entries(ACTIONS).filter(
    ([value]) => value !== "suppress" || inputs.length,
  );
  const action = h(
    "select",
    { "aria-label": "What to add" },
    actions.map(([value, text]) => h("option", { value, selected: value === kept.action }, text)),
  );
  const reason = h("textarea", {
    rows: 2,
    "aria-label": "The note, or why",
    placeholder: "The note, or why",
  });
  const refusal = h("p", { class: "warning prose", role: "alert" });
  const given = () => ({
    action: action.value,
    from_id: action.value === "suppress" ? wrong.value : from?.id,
    reason: reason.value,
  });
  function update() {
    [picker.hidden, wrong.hidden] = [action.value !== "add", action.value !== "suppress"];
    keepTyped(key, reason.value && given());
  }
  const save = () =>
    change(
      "remarks",
      { ...given(), to_id: node.id },
      action.value === "note" ? "Saved." : "Saved. The graph has it after the next run.",
      () => keepTyped(key, null),
      (error) => fill(refusal, error instanceof Error && error.message),
    );
  reason.value = kept.reason ?? "";
  if (from && kept.action === "add")
    picker.querySelector("input")?.setAttribute("value", fullName(from));
  update();
  return h(
    "div",
    { class: "form", oninput: update },
    action,
    picker,
    wrong,
    reason,
    refusal,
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
  const withdraw = () => change(`remarks/${remark.id}`, undefined, "Withdrawn.");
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
