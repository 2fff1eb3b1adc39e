// How a table's columns are computed, as the server says it or the file holds it.
import { data } from "portal/data.js";
import { callServer } from "portal/server.js";

/**
 * @typedef {object} Computations
 * @property {Record<string, [formula: string, takenOver: string[]]>} columns By id.
 * @property {string | null} rows
 */

// A new graph has new tables, so nothing here outlives the graph that it is about.
/** @type {WeakMap<Table, Promise<any>>} */
const asked = new WeakMap();
/** @type {WeakMap<Table, Computations>} */
const arrived = new WeakMap();

/** @param {string} packed */
function unpacked(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/**
 * In a file, the answers also have the steps that impact.js follows.
 * @param {Table} table
 */
export async function answersOf(table) {
  if (!asked.has(table)) {
    const path = `computations?${new URLSearchParams({ id: table.id })}`;
    asked.set(table, data.answers ? unpacked(data.answers.tables[table.id]) : callServer(path));
  }
  try {
    const answers = await asked.get(table);
    arrived.set(table, answers);
    return answers;
  } catch (error) {
    asked.delete(table);
    throw error;
  }
}

/**
 * The tables whose rows a column is taken over, as `count(*)` is. None until `answersOf` has them.
 * @param {Column} column
 */
export function takenOver(column) {
  const ids = arrived.get(column.table)?.columns[column.id]?.[1] ?? [];
  return ids.flatMap((id) => data.byId.get(id) ?? []);
}

/**
 * Whether any of these columns turned out to be taken over rows, which a picture then lacks.
 * @param {Iterable<Subject>} nodes
 */
export async function findsRows(nodes) {
  const columns = [...nodes].filter((node) => node.table !== undefined);
  const unasked = columns.filter((each) => each.status === "constant" && !arrived.has(each.table));
  await Promise.all(unasked.map((column) => answersOf(column.table)));
  return unasked.some((column) => takenOver(column).length);
}
