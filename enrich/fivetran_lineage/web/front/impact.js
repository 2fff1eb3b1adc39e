// What a change affects. The server answers, or a file has the steps of analysis/impact/recording.py.
import { answersOf } from "portal/computations.js";
import { data, isConsumer, tableOf } from "portal/data.js";
import { callServer } from "portal/server.js";

export const EFFECTS = ["breaks", "unknown", "changes"];

/**
 * As in the JSON of `lineage impact`.
 * @typedef {object} Affected
 * @property {string} id
 * @property {string} kind
 * @property {string} effect
 * @property {number} hops
 * @property {string} reason
 * @property {string[]} path
 * @property {string | null} owner
 * @property {string} name
 * @property {boolean} needs_edit
 */
/** @typedef {[id: string, state: number, reason: string, hasCause: boolean, passesOn: boolean]} Put */
/** @typedef {{ ids: string[], states: number[], met: Steps, otherwise: Steps }} Fork */
/** @typedef {{ [n: number]: Put | Fork } & Iterable<Put | Fork>} Steps */

/** @param {string} id */
function nodeOf(id) {
  return /** @type {Subject} */ (data.byId.get(id));
}

class Replay {
  /** @type {Map<string, { state: number, reason: string, path: string[] }>} */
  marks = new Map();
  /** The state that each table passes on to all of its readers. @type {Map<string, number>} */
  passed = new Map();
  /** @type {string[]} */
  queue = [];

  /**
   * @param {string} id
   * @param {string} change
   */
  async run(id, change) {
    await this.follow(id, change);
    for (const each of this.queue) {
      await this.follow(each, this.passed.get(each) ?? this.marks.get(each)?.state ?? 0);
    }
  }

  /**
   * @param {string} id
   * @param {string | number} key
   */
  async follow(id, key) {
    this.take((await answersOf(tableOf(nodeOf(id)))).steps[id][key], id);
  }

  /**
   * @param {Steps} steps
   * @param {string} cause
   */
  take(steps, cause) {
    for (const step of steps) {
      if (Array.isArray(step)) this.put(step, cause);
      else {
        const isMet = step.ids.every((id) => step.states.includes(this.marks.get(id)?.state ?? 0));
        this.take(isMet ? step.met : step.otherwise, cause);
      }
    }
  }

  /**
   * @param {Put} step
   * @param {string} cause
   */
  put([id, state, reason, hasCause, passesOn], cause) {
    const known = this.marks.get(id);
    const isWorse = state > (known?.state ?? 0);
    if (isWorse) {
      const before = hasCause && known?.path.length !== 1 ? this.marks.get(cause)?.path : [];
      this.marks.set(id, { state, reason, path: [...(before ?? []), id] });
    }
    if (passesOn && state > (this.passed.get(id) ?? 0)) {
      this.passed.set(id, state);
      this.queue.push(id);
    } else if (isWorse && nodeOf(id).table) this.queue.push(id);
  }
}

/**
 * @param {Subject} start
 * @param {string} change As in `lineage impact --change`.
 * @returns {Promise<Affected[]>}
 */
export async function affectedBy(start, change) {
  if (!data.answers) {
    return (await callServer(`affected?${new URLSearchParams({ id: start.id, change })}`)).affected;
  }
  const replay = new Replay();
  await replay.run(start.id, change);
  const found = [];
  for (const [id, { state, reason, path }] of replay.marks) {
    if (path.length === 1) continue;
    const table = tableOf(nodeOf(id));
    const [effect, needs_edit] = data.answers.states[state];
    const kind = table.id !== id ? "column" : isConsumer(table) ? table.kind : "table";
    const { names } = await answersOf(table);
    const about = { id, kind, name: names[id], owner: table.owner ?? null };
    found.push({ ...about, effect, needs_edit, reason, path, hops: path.length - 1 });
  }
  const rank = (/** @type {Affected} */ each) => EFFECTS.indexOf(each.effect);
  return found.sort((a, b) => rank(a) - rank(b) || a.hops - b.hops || (a.id < b.id ? -1 : 1));
}
