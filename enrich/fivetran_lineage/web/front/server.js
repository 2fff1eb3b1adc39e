// Calls to `lineage serve`. In a page that was opened from a file, `session.user` stays empty.
import { loadData } from "portal/data.js";

/** @typedef {{ name: string, role: string, csrf: string, can_sign_out: boolean }} User */

/** @type {{ user: User | null, hasDecided: boolean }} */
export const session = { user: null, hasDecided: false };

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {Record<string, string> | undefined} conflicts By a draft's id.
   */
  constructor(message, conflicts) {
    super(message);
    this.conflicts = conflicts;
  }
}

/**
 * @param {string} path
 * @param {string} method
 * @param {unknown} body
 * @returns {Promise<any>}
 */
export async function callServer(path, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": session.user?.csrf ?? "" };
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const message = response.status === 401 ? "You are signed out. Reload the page." : reply.error;
  throw new Refusal(message ?? `The server answered ${response.status}.`, reply.conflicts);
}

export async function reloadData() {
  loadData(await callServer("graph"));
}

export function isSteward() {
  return ["steward", "admin"].includes(session.user?.role ?? "");
}
