// Search, as you type, across columns, tables, terms and descriptions.
import { data, exposuresOf, fullName, tableOf } from "portal/data.js";
import { fill, h, number } from "portal/dom.js";
import { badge, kindOf, piiBadge } from "portal/parts.js";
import { hrefOfNode } from "portal/route.js";

const FIRST_RESULTS = 12;
const MORE_RESULTS = 100;

/**
 * Matches a word in the singular and in the plural. As a part of a name, "order" finds "orders".
 * @param {string} word Letters, digits and underscores only.
 */
function formsOf(word) {
  const forms = word.split("_").map((part) => {
    if (part.length < 4 && part !== "ids") return part;
    const stem = part
      .replace(/(ies|(?<![aeiou])y)$/, "(?:y|ie)")
      .replace(/(?<=s|x|ch|sh)es$/, "e?");
    return `${stem.replace(/(?<!s|u|i)s$/, "")}(?:e?s)?`;
  });
  const source = forms.join("[_ ]");
  const [whole, start, within] = [`^${source}s?$`, `^${source}`, source].map(
    (each) => new RegExp(each, "iu"),
  );
  return { word, whole, start, within };
}

/**
 * @param {string | undefined} name
 * @param {ReturnType<typeof formsOf>} forms
 */
function worthInName(name, { word, whole, start, within }) {
  if (!name || !within.test(name)) return 0;
  if (whole.test(name)) return name.toLowerCase() === word ? 100 : 90;
  return (start.test(name) ? 60 : 45) - Math.min(name.length, 40) / 4;
}

/**
 * @param {Subject} node
 * @param {ReturnType<typeof formsOf>} forms
 */
function worth(node, forms) {
  const { whole, within } = forms;
  const table = tableOf(node);
  const inName = Math.max(
    worthInName(node.name, forms),
    node.table ? 0 : worthInName(node.dbtName, forms),
  );
  if (inName) return inName;
  if (node.table && (within.test(node.term ?? "") || whole.test(node.piiClass ?? ""))) return 30;
  if (whole.test(table.name) || whole.test(table.dbtName ?? "")) return 28;
  if ([table.name, table.id, table.dbtName ?? ""].some((each) => within.test(each))) return 20;
  return within.test(node.description ?? "") ? 10 : 0;
}

/**
 * All that have every word, with the best first.
 * @param {string} query
 */
function findNodes(query) {
  const typed = query.toLowerCase().replace(/\b(ref|source)\s*\(/g, " ");
  const words = (typed.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []).map(formsOf);
  if (!words.length) return [];
  const last = words[words.length - 1];
  const phrase = formsOf(words.map(({ word }) => word).join("_"));
  /** @type {[number, Subject][]} */
  const found = [];
  for (const node of data.nodes) {
    let score = 0;
    const hasAll =
      node.kind !== "test" &&
      words.every((forms) => {
        const each = worth(node, forms);
        score += each;
        return each > 0;
      });
    if (!hasAll) continue;
    const table = tableOf(node);
    // What people read comes before what it is made of.
    score +=
      (exposuresOf(table).length ? 3 : 0) + (table.kind === "model" ? 2 : 0) + (node.table ? 0 : 4);
    const names = [node.name, node.table ? "" : (node.dbtName ?? "")];
    if (names.some((name) => phrase.whole.test(name))) score += 150;
    else if (names.some((name) => last.whole.test(name))) score += 60;
    found.push([score, node]);
  }
  return found.sort((a, b) => b[0] - a[0]).map(([, node]) => node);
}

/** @param {Subject} node */
function summaryOf(node) {
  const table = tableOf(node);
  const about = [
    table.place,
    table.dbtName && `${table.dbtName} in dbt`,
    node.table && node.term,
    node.description,
  ];
  return [
    h(
      "div",
      null,
      h("strong", null, fullName(node)),
      badge(node.table ? "column" : kindOf(table)),
      piiBadge(node),
    ),
    h("div", { class: "muted" }, about.filter(Boolean).join(" · ")),
  ];
}

let searchBoxes = 0;

/**
 * @param {string} label
 * @param {(node: Subject, input: HTMLInputElement) => void} onChoice
 */
export function searchBox(label, onChoice = (node) => location.assign(hrefOfNode(node))) {
  const id = `results-${searchBoxes++}`;
  const list = h("ul", {
    id,
    role: "listbox",
    "aria-label": "Results",
    hidden: true,
    onmousedown: (event) => event.preventDefault(),
  });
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
  let [active, shown] = [0, 0];

  /** @param {boolean} isOpen */
  function show(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", String(isOpen));
    input.setAttribute("aria-activedescendant", isOpen && results.length ? `${id}-${active}` : "");
    for (const [n, option] of [...list.children].entries())
      option.ariaSelected = String(n === active);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }
  /** @param {number} count */
  function listFirst(count) {
    shown = Math.min(count, results.length);
    const left = results.length - shown;
    const rows = [
      ...results.slice(0, shown).map(summaryOf),
      ...(left ? [h("a", null, `Show more (${number(left)} left)`)] : []),
    ];
    const options = rows.map((row, n) =>
      h("li", { role: "option", id: `${id}-${n}`, onclick: () => choose(n) }, row),
    );
    fill(list, options.length ? options : h("li", { class: "muted" }, "Nothing matches."));
    show(Boolean(input.value.trim()));
  }
  /** @param {number} position */
  function choose(position) {
    active = position;
    if (position === shown) return listFirst(shown + MORE_RESULTS);
    input.value = "";
    input.blur();
    onChoice(results[position], input);
  }
  input.addEventListener("input", () => {
    [results, active] = [findNodes(input.value), 0];
    listFirst(FIRST_RESULTS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const count = list.childElementCount;
    if (step || event.key === "Enter") event.preventDefault();
    if (step && results.length) active = (active + step + count) % count;
    if (step) show(true);
    else if (event.key === "Enter" && !list.hidden && results.length) choose(active);
    else if (event.key === "Escape") input.blur();
  });
  input.addEventListener("blur", () => show(false));
  show(false);
  return h("div", { class: "search" }, input, list);
}
