// Builds elements. Strings only ever become text nodes, so names and descriptions stay text.

/** @typedef {Node | string | false | null | undefined} Piece */
/** @typedef {Piece | Children} Child */
/** @typedef {{ [n: number]: Child, length: number }} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Properties */

/**
 * Replaces what an element holds. Lists are flattened, and empty pieces are left out.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const pieces = /** @type {Piece[]} */ (children.flat(8));
  element.replaceChildren();
  for (const piece of pieces) if (piece) element.append(piece);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Properties | null} properties
 * @param {Child[]} children
 */
function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties | null} properties
 * @param {Child[]} children
 */
export function h(tag, properties = null, ...children) {
  return filled(document.createElement(tag), properties, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties | null} properties
 * @param {Child[]} children
 */
export function svg(tag, properties, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/**
 * One of those in index.html.
 * @param {string} id
 */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

let toastTimer = 0;

/** @param {unknown} message A text, or an error. */
export function toast(message) {
  fill(element("toast"), message instanceof Error ? message.message : String(message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element("toast")), 6000);
}

/** @param {KeyboardEvent} event */
export function isTyping(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const fields = "textarea, select, input:not([type=checkbox])";
  return hasModifier || (event.target instanceof Element && event.target.matches(fields));
}

/** @param {number} value */
export function number(value) {
  return Math.round(value).toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {string | null | undefined} text */
export function moment(text) {
  return text ? `${text.slice(0, 16)} UTC` : "";
}

/** @param {string} word */
export function spaced(word) {
  return word.replaceAll("_", " ");
}

/** @param {string} word */
export function capitalized(word) {
  return word[0].toUpperCase() + word.slice(1);
}
