// Lets an open page learn of a new run, or of another person's decision.
import { data } from "portal/data.js";
import { toast } from "portal/dom.js";
import { callServer, reloadData } from "portal/server.js";

const POLL_MILLISECONDS = 10_000;
// Asking has the server look at the warehouse, which a forgotten tab must not keep awake.
const IDLE_MILLISECONDS = 15 * 60_000;

/** An empty field may keep the focus for hours, and the address holds the Impact card's choice. */
function isWriting() {
  const field = document.activeElement;
  const isField = field?.matches("textarea, input[type=text], [type=search], select:not(#change)");
  return Boolean(isField && /** @type {HTMLInputElement} */ (field).value);
}

/**
 * A page with a state of its own listens for the event "news", and is not drawn again.
 * @param {() => boolean} redraw False for such a page.
 */
export function watchForUpdates(redraw) {
  let [usedAt, isAsking] = [Date.now(), false];
  async function ask() {
    if (isAsking || document.hidden || isWriting() || Date.now() > usedAt + IDLE_MILLISECONDS)
      return;
    isAsking = true;
    try {
      if ((await callServer("version")).version !== data.version) {
        await reloadData();
        dispatchEvent(new Event("news"));
        if (redraw()) toast("The page now shows newer lineage.");
      }
    } catch {
      // The server may be starting again, and the next turn asks anew.
    }
    isAsking = false;
  }
  const noteUse = () => {
    usedAt = Date.now();
  };
  for (const name of ["pointermove", "keydown", "scroll", "focus"])
    addEventListener(name, noteUse, { passive: true });
  document.addEventListener("visibilitychange", () => {
    noteUse();
    ask();
  });
  setInterval(ask, POLL_MILLISECONDS);
}
