// Starts the page, and shows the view that the address names.

import { askPage } from "portal/ask.js";
import { data, fullName, loadData } from "portal/data.js";
import { capitalized, element, fill, h, isTyping, toast } from "portal/dom.js";
import { LISTS, tablesPage } from "portal/lists.js";
import { nodePage } from "portal/node-page.js";
import { overviewPage } from "portal/overview.js";
import { reviewPage } from "portal/review.js";
import { currentRoute, hrefOf } from "portal/route.js";
import { searchBox } from "portal/search.js";
import { callServer, isSteward, reloadData, session } from "portal/server.js";
import { signOut } from "portal/sign-out.js";
import { watchForUpdates } from "portal/updates.js";

/** @import { Child } from "portal/dom.js" */
/** @typedef {(leaving: AbortSignal) => Child} Page */

const view = element("view");
let leaving = new AbortController();
/** @type {string | undefined} */
let shownId;

/** @returns {Map<string, Page>} */
function pages() {
  return new Map(
    Object.entries({
      overview: overviewPage,
      tables: tablesPage,
      ...(session.user && { ask: askPage }),
      ...(isSteward() && { review: reviewPage }),
    }),
  );
}

/**
 * A browser may refuse storage to a page from a file.
 * @param {string=} theme
 */
function rememberedTheme(theme) {
  try {
    if (theme) localStorage.setItem("lineage-theme", theme);
    return localStorage.getItem("lineage-theme") ?? undefined;
  } catch {
    return theme;
  }
}

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = rememberedTheme(root.dataset.theme === "dark" ? "light" : "dark");
}

function showHeader() {
  const search = searchBox("Search columns, tables, terms and descriptions  ( / )"),
    user = session.user;
  fill(
    element("top"),
    h("a", { class: "brand", href: "#" }, h("b", null, "Lineage"), data.project),
    h(
      "nav",
      null,
      [...pages().keys()].map((page) =>
        h("a", { href: hrefOf({ page }), "data-page": page }, capitalized(page)),
      ),
    ),
    search,
    user && h("span", { class: "muted who" }, `${user.name} · ${user.role}`),
    user?.can_sign_out && h("button", { onclick: signOut }, "Sign out"),
    h(
      "button",
      {
        "aria-label": "Switch between light and dark",
        title: "Light or dark",
        onclick: switchTheme,
      },
      "◐",
    ),
  );
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event)) return;
    event.preventDefault();
    search.querySelector("input")?.focus();
  });
}

async function showView() {
  if (session.hasDecided) {
    session.hasDecided = false;
    await reloadData().catch(toast);
  }
  const route = currentRoute(),
    node = data.byId.get(route.id ?? ""),
    focused = document.activeElement?.id ?? "";
  const known = new Map([...pages(), ...Object.entries(LISTS)]);
  const page = route.id ? null : known.has(route.page ?? "") ? route.page : "overview";
  leaving.abort();
  leaving = new AbortController();
  const missing = () =>
    h(
      "p",
      { class: "empty" },
      `There is no ${route.id} here. It may have been renamed, so try the search.`,
    );
  fill(view, node ? nodePage(node, route) : page ? known.get(page)?.(leaving.signal) : missing());
  document.title = `${node ? fullName(node) : capitalized(page ?? "not found")} · Lineage`;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.getAttribute("data-page") === page ? "page" : null;
  // A control keeps the focus while it changes the same picture.
  const isSame = node && shownId === node.id;
  const again = isSame && (document.getElementById(focused) ?? view.querySelector("div[tabindex]"));
  (again instanceof HTMLElement ? again : view).focus({ preventScroll: true });
  if (!isSame) scrollTo(0, 0);
  shownId = node?.id;
}

/** A page that has a state of its own, such as a conversation or a queue, is left as it is. */
function redraw() {
  const { id, page = "overview" } = currentRoute();
  if (!id && !["overview", "tables", ...Object.keys(LISTS)].includes(page)) return false;
  const top = scrollY;
  showView().then(() => scrollTo(0, top));
  return true;
}

async function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = rememberedTheme() ?? (prefersDark ? "dark" : "light");
  const embedded = element("data").textContent;
  if (embedded) loadData(JSON.parse(embedded));
  else [session.user] = await Promise.all([callServer("me"), reloadData()]);
  showHeader();
  addEventListener("hashchange", showView);
  await showView();
  if (!embedded) watchForUpdates(redraw);
}

start().catch((error) => view.replaceChildren(h("p", { class: "empty" }, error.message)));
