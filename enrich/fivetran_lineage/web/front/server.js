// Calls to `lineage serve`. In a page that was opened from a file, `session.user` stays empty.
import { loadData } from "portal/data.js";
import { element, h, toast } from "portal/dom.js";
import { hrefOf } from "portal/route.js";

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

/** Where this tab was when its sign-in ended. The printed address leads to the front page. */
const PLACE = "lineage-place";

function showSignedOut() {
  if (!session.user || document.getElementById("ended")) return;
  const onclick = () => {
    try {
      sessionStorage.setItem(PLACE, location.hash);
    } finally {
      location.reload();
    }
  };
  element("view").before(
    h(
      "p",
      { id: "ended", class: "warning", role: "alert" },
      "Your sign-in has ended. What you have typed is kept. ",
      h("button", { onclick }, "Sign in again"),
    ),
  );
}

try {
  const place = sessionStorage.getItem(PLACE);
  if (place && !location.hash) history.replaceState(null, "", place);
  sessionStorage.removeItem(PLACE);
} catch {
  // A browser may refuse storage.
}

/**
 * @param {string} path
 * @param {string} method
 * @param {unknown} body
 * @returns {Promise<Response>}
 */
export async function request(path, method, body = undefined) {
  const csrf = session.user?.csrf ?? "";
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
  if (response.status !== 403 || method === "GET") return response;
  // Another tab may have signed in again, and then the session has another token.
  /** @type {Partial<User>} */
  const me = await (await fetch("api/me")).json();
  if (!session.user || !me.csrf || me.csrf === csrf) return response;
  if (me.name !== session.user.name) {
    location.reload();
    return response;
  }
  session.user.csrf = me.csrf;
  return request(path, method, body);
}

/**
 * @param {string} path
 * @param {string} method
 * @param {unknown} body
 * @returns {Promise<any>}
 */
export async function callServer(path, method = "GET", body = undefined) {
  const response = await request(`api/${path}`, method, body);
  const reply = await response.json().catch(() => ({}));
  if (response.ok) {
    document.getElementById("ended")?.remove();
    return reply;
  }
  if (response.status === 401) {
    showSignedOut();
    throw new Error("You are not signed in.");
  }
  throw new Refusal(reply.error ?? `The server answered ${response.status}.`, reply.conflicts);
}

/** @param {Record<string, string | number | null | undefined>} parts The empty are left out. */
export function query(parts) {
  return hrefOf(parts).slice(1);
}

let isChanging = false;

/**
 * Sends a steward's change, and draws the page again with its effects.
 * @param {string} path
 * @param {unknown} body Without one, it deletes.
 * @param {string | ((reply: any) => string)} message
 * @param {() => void} onSaved
 * @param {(error: unknown) => void} onRefused
 */
export async function change(path, body, message, onSaved = () => {}, onRefused = toast) {
  if (isChanging) return;
  isChanging = true;
  try {
    const reply = await callServer(path, body ? "POST" : "DELETE", body);
    onSaved();
    await redraw();
    toast(typeof message === "string" ? message : message(reply));
  } catch (error) {
    onRefused(error);
    if (error instanceof Refusal && error.conflicts) await redraw().catch(toast);
  }
  isChanging = false;
}

async function redraw() {
  await reloadData();
  dispatchEvent(new Event("hashchange"));
}

export async function reloadData() {
  loadData(await callServer("graph"));
}

export function isSteward() {
  return ["steward", "admin"].includes(session.user?.role ?? "");
}
