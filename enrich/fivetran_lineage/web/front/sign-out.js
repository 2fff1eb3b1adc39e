// Ends the session, and leaves the page, so that no tab holds the data or anyone's text.
import { counted, toast } from "portal/dom.js";
import { request, session } from "portal/server.js";
import { forgetAllTyped, typedKeys } from "portal/typed.js";

const tabs = new BroadcastChannel("lineage-sign-out");

function leave() {
  forgetAllTyped();
  session.user = null;
  document.body.replaceChildren();
  location.replace("auth/signed-out");
}

export async function signOut() {
  const unsent = typedKeys().length;
  const question = `Signing out discards ${counted(unsent, "text")} that you have not sent.`;
  if (unsent && !confirm(question)) return;
  const response = await request("auth/logout", "POST").catch(() => null);
  // With 401, the session had ended already.
  if (!response?.ok && response?.status !== 401) {
    const why = response ? `answered ${response.status}` : "cannot be reached";
    return toast(`You are still signed in, since the server ${why}. Try again.`);
  }
  tabs.postMessage("signed out");
  leave();
}

tabs.addEventListener("message", () => session.user && leave());
// The Back button must not bring back a page that the browser kept in memory.
addEventListener("pageshow", (event) => {
  if (!event.persisted || !session.user) return;
  document.body.replaceChildren();
  location.reload();
});
