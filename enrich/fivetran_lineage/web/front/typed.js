// What a steward has typed and not yet sent. The browser keeps it, for that user and project.
import { data } from "portal/data.js";
import { toast } from "portal/dom.js";
import { session } from "portal/server.js";

const PREFIX = "lineage-typed ";
/**
 * What the browser refused to store.
 * @type {Map<string, string>}
 */
const unstored = new Map();

function ownPrefix() {
  return `${PREFIX}${JSON.stringify([data.project, session.user?.name])} `;
}

/** @returns {[string, string][]} */
function entries() {
  try {
    return [...new Map([...Object.entries(localStorage), ...unstored])];
  } catch {
    return [...unstored];
  }
}

/** @param {string} name */
function remove(name) {
  unstored.delete(name);
  try {
    localStorage.removeItem(name);
  } catch {
    // It holds nothing, then.
  }
}

/**
 * @param {string} key
 * @param {unknown} value Nothing forgets it.
 */
export function keepTyped(key, value) {
  const name = ownPrefix() + key;
  if (!value) return remove(name);
  try {
    localStorage.setItem(name, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    if (!unstored.size) toast("This browser stores nothing, so send your text before you reload.");
    unstored.set(name, JSON.stringify(value));
  }
}

/**
 * @param {string} key
 * @returns {any}
 */
export function typed(key) {
  const name = ownPrefix() + key;
  try {
    return JSON.parse(unstored.get(name) ?? localStorage.getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** The keys that begin so. */
export function typedKeys(start = "") {
  const own = ownPrefix();
  const names = entries().map(([name]) => name);
  return names.filter((name) => name.startsWith(own + start)).map((name) => name.slice(own.length));
}

/**
 * Fills a field with what was typed there, and keeps what is typed from now on.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {string} key
 * @param {Field} field
 */
export function keeping(key, field) {
  field.value = typed(key) ?? "";
  field.addEventListener("input", () => keepTyped(key, field.value));
  return field;
}

/** Anyone's, so that the next person finds none. */
export function forgetAllTyped() {
  for (const [name] of entries()) if (name.startsWith(PREFIX)) remove(name);
}

addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
