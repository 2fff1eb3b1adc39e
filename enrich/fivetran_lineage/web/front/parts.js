// The pieces that several pages share.

import { data, fullName, tableOf } from "portal/data.js";
import { h, number, spaced } from "portal/dom.js";
import { hrefOfNode } from "portal/route.js";

/** @import { Child } from "portal/dom.js" */

const ROWS_AT_ONCE = 40;
/** @type {Record<string, string>} */
const KIND_WORDS = { upstream: "other system", landed: "synced table" };

/** @param {Table} table */
export function kindOf(table) {
  return (
    KIND_WORDS[table.kind] ?? ((table.kind === "model" && table.materialization) || table.kind)
  );
}

/** @param {Subject} node */
export function nodeLink(node, label = fullName(node)) {
  const system =
    tableOf(node).kind === "upstream" &&
    label === fullName(node) &&
    h("span", { class: "muted" }, `${tableOf(node).place} `);
  return h("a", { href: hrefOfNode(node), title: node.id }, system, label);
}

/** @param {string} id */
export function idLink(id) {
  const node = data.byId.get(id);
  return node ? nodeLink(node) : id;
}

/**
 * @param {Subject[]} nodes
 * @param {number} most
 * @param {(node: Subject) => string} labelOf
 */
export function linkList(nodes, most = 8, labelOf = fullName) {
  const links = nodes
    .slice(0, most)
    .map((node, n) => [n ? ", " : "", nodeLink(node, labelOf(node))]);
  return [...links.flat(), nodes.length > most ? ` and ${number(nodes.length - most)} more` : ""];
}

/** @param {[string, Child][]} pairs */
export function factList(pairs) {
  const given = pairs.filter(([, value]) => value);
  return h(
    "dl",
    null,
    given.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

/** @param {string} text */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {Subject} column */
export function piiBadge(column) {
  if (!column.table || !column.piiClass) return null;
  return badge(
    `${spaced(column.piiClass)} · ${column.piiHandling === "hashed" ? "hashed" : "may be readable"}`,
    column.piiHandling === "hashed" ? "hashed" : "pii",
  );
}

/**
 * @param {Child} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h("section", { class: "card" }, h("h2", null, title), children);
}

/**
 * Rows are only made as they are shown, since there may be many thousands.
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Child[]} cellsOf
 * @param {string} whenEmpty
 */
export function grid(headings, items, cellsOf, whenEmpty, atOnce = ROWS_AT_ONCE) {
  if (!items.length) return h("p", { class: "muted" }, whenEmpty);
  const body = h("tbody");
  const more = h("button", { class: "more", onclick: () => showMore(200) });
  /** @param {number} count */
  function showMore(count) {
    const shown = body.childElementCount;
    for (const item of items.slice(shown, shown + count)) {
      body.append(
        h(
          "tr",
          null,
          cellsOf(item).map((cell, n) => h("td", { "data-label": headings[n] }, cell)),
        ),
      );
    }
    more.textContent = `Show more (${number(items.length - body.childElementCount)} left)`;
    more.hidden = body.childElementCount === items.length;
  }
  showMore(atOnce);
  const head = h(
    "thead",
    null,
    h(
      "tr",
      null,
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  return h("div", { class: "grid" }, h("table", null, head, body), more);
}

/** @param {Edge[]} edges */
export function hopsGrid(edges) {
  const cellsOf = (/** @type {Edge} */ edge) => [
    h("div", { class: "ends" }, nodeLink(edge.from), h("br"), "→ ", nodeLink(edge.to)),
    badge(spaced(edge.role) + (edge.flags.includes("m") ? ", masked" : "")),
    edge.expression && h("code", { class: "expression" }, edge.expression),
    edge.evidence,
    `${Math.round(Number(edge.confidence) * 100)}%`,
  ];
  const headings = ["Hop", "Role", "Expression", "Evidence", "Confidence"];
  return grid(headings, edges, cellsOf, "No hop is in the picture.");
}
