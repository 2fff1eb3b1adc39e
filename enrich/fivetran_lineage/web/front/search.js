// Search across columns, tables, terms and descriptions.

import { data, exposuresOf, fullName, tableOf } from "portal/data.js";
import { h } from "portal/dom.js";
import { badge, kindOf, piiBadge } from "portal/parts.js";
import { hrefOfNode } from "portal/route.js";

const MOST_RESULTS = 12;
/** @type {Map<string, string>} */
const lowered = new Map();

/** @param {string | undefined} text */
function lower(text) {
  if (!text) return "";
  if (!lowered.has(text)) lowered.set(text, text.toLowerCase());
  return lowered.get(text) ?? "";
}

/**
 * @param {Subject} node
 * @param {string} word
 */
function worth(node, word) {
  const name = lower(node.name);
  if (name === word) return 100;
  if (name.includes(word)) return (name.startsWith(word) ? 60 : 45) - Math.min(name.length, 40) / 4;
  if (node.table && (lower(node.term).includes(word) || node.piiClass === word)) return 30;
  const table = tableOf(node);
  if (lower(table.name) === word) return 28;
  if (lower(table.name).includes(word) || lower(table.id).includes(word)) return 20;
  return lower(node.description).includes(word) ? 10 : 0;
}

/** @param {string} query */
export function findNodes(query) {
  const words = query
    .toLowerCase()
    .split(/[\s./:]+/)
    .filter(Boolean);
  /** @type {[number, Subject][]} */
  const found = [];
  for (const node of words.length ? data.nodes : []) {
    let score = 0;
    const hasAll =
      node.kind !== "test" &&
      words.every((word) => {
        const each = worth(node, word);
        score += each;
        return each > 0;
      });
    if (!hasAll) continue;
    const table = tableOf(node);
    // What people read comes before what it is made of.
    score +=
      (exposuresOf(table).length ? 3 : 0) + (table.kind === "model" ? 2 : 0) + (node.table ? 0 : 4);
    if (lower(node.name) === words.at(-1)) score += 60;
    found.push([score, node]);
  }
  return found
    .sort((a, b) => b[0] - a[0])
    .slice(0, MOST_RESULTS)
    .map(([, node]) => node);
}

/**
 * @param {Subject} node
 * @param {string} id
 * @param {(node: Subject) => void} choose
 */
function resultOption(node, id, choose) {
  const table = tableOf(node);
  const onmousedown = (/** @type {MouseEvent} */ event) => {
    event.preventDefault();
    choose(node);
  };
  return h(
    "li",
    { role: "option", id, onmousedown },
    h(
      "div",
      null,
      h("strong", null, fullName(node)),
      badge(node.table ? "column" : kindOf(table)),
      piiBadge(node),
    ),
    h(
      "div",
      { class: "muted" },
      [table.place, node.table && node.term, node.description].filter(Boolean).join(" · "),
    ),
  );
}

let searchBoxes = 0;

/**
 * @param {string} label
 * @param {(node: Subject, input: HTMLInputElement) => void} onChoice
 */
export function searchBox(label, onChoice = (node) => location.assign(hrefOfNode(node))) {
  const id = `results-${searchBoxes++}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Results", hidden: true });
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: label,
    "aria-label": label,
    "aria-controls": id,
    autocomplete: "off",
  });
  /** @type {Subject[]} */
  let results = [];
  let active = 0;

  /** @param {boolean} isOpen */
  function show(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", String(isOpen));
    input.setAttribute("aria-activedescendant", isOpen && results.length ? `${id}-${active}` : "");
    for (const [n, option] of [...list.children].entries())
      option.ariaSelected = String(n === active);
  }
  /** @param {Subject} node */
  function choose(node) {
    input.value = "";
    show(false);
    input.blur();
    onChoice(node, input);
  }
  input.addEventListener("input", () => {
    [results, active] = [findNodes(input.value), 0];
    const options = results.map((node, n) => resultOption(node, `${id}-${n}`, choose));
    list.replaceChildren(
      ...(options.length ? options : [h("li", { class: "muted" }, "Nothing matches.")]),
    );
    show(Boolean(input.value.trim()));
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && results.length) active = (active + step + results.length) % results.length;
    if (step || event.key === "Enter") event.preventDefault();
    if (step) show(true);
    else if (event.key === "Enter" && !list.hidden && results.length) choose(results[active]);
    else if (event.key === "Escape") input.blur();
  });
  input.addEventListener("blur", () => show(false));
  show(false);
  return h("div", { class: "search" }, input, list);
}
