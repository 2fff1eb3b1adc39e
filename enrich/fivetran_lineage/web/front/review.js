// The steward's page: the queue, what was decided, and the orphans.
import { data, fullName } from "portal/data.js";
import { decidedPage, orphansPage } from "portal/decided.js";
import { counted, fill, h, isTyping, spaced, toast } from "portal/dom.js";
import { draftView, editOf, keyCap, keyOf, unlistedDrafts } from "portal/draft.js";
import { badge, idLink } from "portal/parts.js";
import { changeRoute, currentRoute, hrefOf } from "portal/route.js";
import { searchBox } from "portal/search.js";
import { callServer, query, Refusal, session } from "portal/server.js";
import { keepTyped } from "portal/typed.js";

/** @import { Draft } from "portal/draft.js" */

const PAGE = 100;
// A second click or key this soon is a slip, and would decide a draft that no one has read.
const READING_MILLISECONDS = 600;
/** The ids of the marked drafts, which outlast a visit to another page. */
const marked = new Set();

/** @param {Draft} draft */
function isWaiting(draft) {
  return draft.status === "pending" || draft.status === "stale";
}

class ReviewDesk {
  /** @type {Draft[]} */
  drafts = [];
  total = 0;
  at = 0;
  wanted = Math.min(Math.trunc(Number(currentRoute().listed)) || PAGE, 10000);
  isBusy = false;
  shownAt = -Infinity;
  list = h("ol", { class: "queue card", "aria-label": "Drafts" });
  detail = h("div");
  bulk = h("div", { class: "tools" });
  alert = h("p", { class: "warning", role: "alert" });
  /** @type {ReturnType<typeof draftView> | null} */
  view = null;

  /** @param {AbortSignal} leaving */
  constructor(leaving) {
    this.leaving = leaving;
  }

  get current() {
    return this.drafts[this.at];
  }

  async load(wanted = this.wanted) {
    const { model, kind, owner, at } = currentRoute();
    /** @type {{ total: number, descriptions: Draft[] }} */
    const { total, descriptions } = await callServer(
      `reviews?${query({ model, kind, owner, limit: wanted })}`,
    );
    const others = (await unlistedDrafts(descriptions)).filter(
      (draft) => !isWaiting(draft) || !(model || kind || owner),
    );
    if (this.leaving.aborted) return;
    const drafts = [...others, ...descriptions],
      key = this.current ? keyOf(this.current) : at;
    const stays = drafts.findIndex((draft) => keyOf(draft) === key);
    if (key && stays < 0) this.shownAt = performance.now();
    Object.assign(this, { total, drafts, wanted });
    this.open(stays >= 0 ? stays : this.at);
  }

  markedDrafts() {
    return this.drafts.filter((draft) => isWaiting(draft) && marked.has(draft.description_id));
  }

  /**
   * @param {"approve" | "reject"} decision
   * @param {Draft[]} drafts
   */
  async decide(decision, drafts) {
    const isTooSoon = performance.now() < this.shownAt + READING_MILLISECONDS;
    if (this.isBusy || !drafts.length || isTooSoon) return;
    const edits = drafts.map(editOf);
    const decisions = drafts.map(({ description_id, text, also_for, theirs }, n) => ({
      description_id,
      decision,
      also_for,
      seen_text: text,
      replaces: theirs?.id,
      text: edits[n]?.text ?? (theirs && edits[n]?.base),
      note: edits[n]?.note || null,
    }));
    this.isBusy = true;
    fill(this.alert);
    try {
      await callServer("decisions", "POST", { decisions });
      session.hasDecided = true;
      for (const [n, draft] of drafts.entries()) {
        marked.delete(draft.description_id);
        // What was typed while the server worked has not been sent.
        if (JSON.stringify(editOf(draft)) === JSON.stringify(edits[n]))
          keepTyped(keyOf(draft), null);
      }
      await this.load();
      this.shownAt = performance.now();
      toast(
        `${decision === "approve" ? "Approved" : "Rejected"} ${counted(drafts.length, "draft")}.`,
      );
    } catch (error) {
      await this.refused(error, drafts).catch(toast);
    }
    this.isBusy = false;
  }

  /**
   * @param {unknown} error
   * @param {Draft[]} sent
   */
  async refused(error, sent) {
    if (!(error instanceof Refusal)) return toast(error);
    const { conflicts, message } = error;
    if (!conflicts) return fill(this.alert, message);
    const lost = sent.filter((draft) => draft.description_id in conflicts);
    for (const draft of lost) marked.delete(draft.description_id);
    session.hasDecided = true;
    await this.load();
    const keys = lost.map(keyOf),
      first = this.drafts.findIndex((draft) => keys.includes(keyOf(draft)));
    if (first >= 0) this.open(first);
    this.shownAt = performance.now();
    const rest = sent.length - lost.length;
    fill(
      this.alert,
      `Nothing was recorded. ${message}`,
      rest > 0 && ` Still marked: ${counted(rest, "other draft")}.`,
    );
  }

  /** @param {Draft} draft */
  mark(draft) {
    if (!marked.delete(draft.description_id)) marked.add(draft.description_id);
    this.renderList();
  }

  markAll() {
    const plain = this.drafts.filter((draft) => !draft.needs_reading && draft.status === "pending");
    const wanted = this.markedDrafts().length ? [] : plain.slice(0, 500);
    marked.clear();
    for (const draft of wanted) marked.add(draft.description_id);
    this.renderList();
  }

  /** @param {number} position */
  open(position) {
    this.at = Math.max(0, Math.min(position, this.drafts.length - 1));
    const draft = this.current;
    // So that a reload, or a new sign-in, comes back to this draft.
    const place = { at: draft && keyOf(draft), listed: this.wanted > PAGE ? this.wanted : null };
    history.replaceState(null, "", hrefOf({ ...currentRoute(), ...place }));
    this.view =
      draft &&
      draftView(draft, {
        decide: (decision) => this.decide(decision, [draft]),
        onEdit: () => this.list.children[this.at].replaceWith(this.item(draft, this.at)),
        onDiscard: () => {
          fill(this.alert);
          this.load().catch(toast);
        },
      });
    this.renderList();
    fill(this.detail, this.view?.cards ?? h("p", { class: "empty" }, "Nothing awaits review."));
    this.list.children[this.at]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { view, current } = this;
    if (!view) return;
    // Overruling another steward takes a click.
    const own = isWaiting(current) ? [current] : [];
    if (event.target === view.editor && event.key === "Enter" && (event.ctrlKey || event.metaKey))
      return this.decide("approve", own);
    if (event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
    /** @type {Record<string, () => unknown>} */
    const actions = {
      j: () => this.open(this.at + 1),
      k: () => this.open(this.at - 1),
      x: () => this.mark(current),
      a: () => this.decide("approve", own),
      r: () => this.decide("reject", own),
      A: () => this.decide("approve", this.markedDrafts()),
      R: () => this.decide("reject", this.markedDrafts()),
      e: () => view.editor.focus(),
      n: () => view.note.focus(),
    };
    // A key that is held down must not approve drafts that no one has read.
    const isHeld = event.repeat && "ar".includes(event.key);
    if (isTyping(event) || isHeld || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /**
   * @param {Draft} draft
   * @param {number} n
   */
  item(draft, n) {
    const node = data.byId.get(draft.subject_id),
      name = node ? fullName(node) : draft.subject_id;
    return h(
      "li",
      { "aria-current": n === this.at && "true" },
      h("input", {
        type: "checkbox",
        "aria-label": `Mark ${name}`,
        disabled: !isWaiting(draft),
        checked: isWaiting(draft) && marked.has(draft.description_id),
        onchange: () => this.mark(draft),
      }),
      h(
        "button",
        { onclick: () => this.open(n) },
        h("strong", null, name),
        h(
          "span",
          { class: "muted" },
          spaced(draft.kind),
          draft.status === "stale" && badge("stale", "pii"),
          editOf(draft) && badge("not sent"),
          draft.flag && badge("flagged", "gap"),
          !isWaiting(draft) && badge("conflict", "gap"),
        ),
      ),
    );
  }

  renderList() {
    fill(
      this.list,
      this.drafts.map((draft, n) => this.item(draft, n)),
    );
    const count = this.markedDrafts().length;
    fill(
      this.bulk,
      h("span", { class: "muted" }, `${counted(this.total, "draft")} to review`),
      this.wanted < this.total &&
        h(
          "button",
          { class: "more", onclick: () => this.load(this.wanted + PAGE).catch(toast) },
          `List more than these ${this.wanted}`,
        ),
      h("span", { class: "spacer" }),
      h("button", { onclick: () => this.markAll() }, count ? "Unmark all" : "Mark those listed"),
      h(
        "button",
        { disabled: !count, onclick: () => this.decide("approve", this.markedDrafts()) },
        `Approve ${count} marked`,
        keyCap("A"),
      ),
      h(
        "button",
        { disabled: !count, onclick: () => this.decide("reject", this.markedDrafts()) },
        `Reject ${count} marked`,
        keyCap("R"),
      ),
    );
  }
}

function queueFilters() {
  const route = currentRoute();
  /** @type {(name: string, value: string | null) => void} */
  const narrow = (name, value) => changeRoute({ [name]: value, at: null, listed: null });
  /** @type {(name: string, values: string[]) => HTMLElement} */
  const list = (name, values) => {
    const options = [...new Set([...values, route[name] ?? ""])].filter(Boolean);
    return h(
      "select",
      { "aria-label": `Only this ${name}`, onchange: (event) => narrow(name, event.target.value) },
      h("option", { value: "" }, `Any ${name}`),
      options.map((value) =>
        h(
          "option",
          { value, selected: value === route[name] },
          name === "kind" ? spaced(value) : value,
        ),
      ),
    );
  };
  const model = route.model
    ? h(
        "span",
        null,
        idLink(route.model),
        " and what it inherits",
        h("button", { class: "more", onclick: () => narrow("model", null) }, "Any model"),
      )
    : searchBox("Only one model", (node) => narrow("model", (node.table ?? node).id));
  const tools = h("div", { class: "tools filters" }, model);
  callServer("choices").then(
    ({ kinds, owners }) => tools.append(list("kind", kinds), list("owner", owners)),
    toast,
  );
  return tools;
}

/** @param {AbortSignal} signal */
function queuePage(signal) {
  const desk = new ReviewDesk(signal);
  addEventListener("keydown", (event) => desk.onKey(event), { signal });
  const load = () => desk.load().catch((error) => fill(desk.alert, error.message));
  const onNews = async () => {
    await load();
    desk.shownAt = performance.now(); // The draft in view may be another now.
  };
  addEventListener("news", onNews, { signal });
  load();
  return [
    queueFilters(),
    desk.bulk,
    desk.alert,
    h("div", { class: "desk" }, desk.list, desk.detail),
  ];
}

/** @param {AbortSignal} signal */
export function reviewPage(signal) {
  const { tab } = currentRoute(),
    orphans = h("span");
  const page = tab === "decided" ? decidedPage : tab === "orphans" ? orphansPage : queuePage;
  /** @type {(to: string | null, own: unknown, label: import("portal/dom.js").Child) => HTMLElement} */
  const link = (to, own, label) =>
    h(
      "a",
      { href: hrefOf({ page: "review", tab: to }), "aria-current": own === page && "true" },
      label,
    );
  callServer("orphans?limit=1").then(
    ({ total }) => fill(orphans, total > 0 && badge(String(total), "gap")),
    toast,
  );
  const tabs = h(
    "div",
    { class: "tabs" },
    link(null, queuePage, "Queue"),
    link("decided", decidedPage, "Decided"),
    link("orphans", orphansPage, ["Orphans", orphans]),
  );
  return [h("div", { class: "title" }, h("h1", null, "Review"), tabs), page(signal)];
}
