// The review queue: each draft beside its evidence.

import { data, fullName } from "portal/data.js";
import { counted, fill, h, isTyping, spaced, toast } from "portal/dom.js";
import { badge, card, hopsGrid, idLink } from "portal/parts.js";
import { edgesOf, pathOf } from "portal/path.js";
import { drawPath } from "portal/picture.js";
import { callServer, Refusal, session } from "portal/server.js";
import { frameFor } from "portal/viewer.js";

/**
 * @typedef {object} Draft
 * @property {string} description_id
 * @property {string} subject_id
 * @property {string} kind
 * @property {string} text
 * @property {string} status
 * @property {string} author
 * @property {string | null} flag
 * @property {string | null} suggestion
 * @property {boolean} needs_reading
 * @property {string[]} also_for
 */

/** @param {string} letter */
function keyCap(letter) {
  return h("kbd", { "aria-hidden": "true" }, letter);
}

/** @param {Draft} draft */
function evidenceFor(draft) {
  const node = data.byId.get(draft.subject_id);
  if (!node) return null;
  const down = draft.kind === "pii_narrative" ? null : 0;
  const path = pathOf(node, { up: null, down, indirect: false, opened: new Set() });
  const hops = node.table ? edgesOf(path) : node.into.filter((edge) => edge.from.table);
  return card(
    "Evidence",
    frameFor(drawPath(path, { byPii: true })),
    hops.length > 0 && hopsGrid(hops),
  );
}

const PAGE = 100;
// A second click or key this soon is a slip, and would decide a draft that no one has read.
const READING_MILLISECONDS = 600;

class ReviewDesk {
  /** @type {Draft[]} */
  drafts = [];
  total = 0;
  at = 0;
  wanted = PAGE;
  /** @type {Record<string, string>} */
  conflicts = {};
  isBusy = false;
  shownAt = -Infinity;
  // These are by a draft's id, so that they outlast moving about and reloading.
  marked = new Set();
  edits = new Map();
  notes = new Map();
  list = h("ol", { class: "queue card", "aria-label": "Drafts" });
  detail = h("div");
  bulk = h("div", { class: "tools" });
  editor = h("textarea");
  note = h("input");
  alert = h("p");

  get current() {
    return this.drafts[this.at];
  }

  async load(wanted = this.wanted) {
    /** @type {{ total: number, descriptions: Draft[] }} */
    const { total, descriptions: drafts } = await callServer(`reviews?limit=${wanted}`);
    const stays = drafts.findIndex(
      (draft) => draft.description_id === this.current?.description_id,
    );
    const at = stays >= 0 ? stays : Math.max(0, Math.min(this.at, drafts.length - 1));
    Object.assign(this, { total, drafts, wanted, at });
    this.render();
  }

  markedDrafts() {
    return this.drafts.filter((draft) => this.marked.has(draft.description_id));
  }

  /**
   * @param {"approve" | "reject"} decision
   * @param {Draft[]} drafts
   */
  async decide(decision, drafts) {
    if (this.isBusy || !drafts.length || performance.now() < this.shownAt + READING_MILLISECONDS)
      return;
    const decisions = drafts.map(({ description_id, text }) => ({
      description_id,
      decision,
      seen_text: text,
      text: this.edits.get(description_id),
      note: this.notes.get(description_id) || null,
    }));
    this.isBusy = true;
    try {
      await callServer("decisions", "POST", { decisions });
      session.hasDecided = true;
      await this.load();
      this.shownAt = performance.now();
      toast(
        `${decision === "approve" ? "Approved" : "Rejected"} ${counted(drafts.length, "draft")}.`,
      );
    } catch (error) {
      this.refused(error);
    }
    this.isBusy = false;
  }

  /** @param {unknown} error */
  refused(error) {
    if (!(error instanceof Refusal && error.conflicts)) return toast(error);
    Object.assign(this.conflicts, error.conflicts);
    for (const id of Object.keys(error.conflicts)) this.marked.delete(id);
    this.alert.replaceChildren(
      `Nothing was recorded. ${error.message} `,
      h("button", { onclick: () => this.load() }, "Reload the queue"),
    );
    this.renderList();
  }

  /** @param {Draft} draft */
  mark(draft) {
    if (!this.marked.delete(draft.description_id)) this.marked.add(draft.description_id);
    this.renderList();
  }

  markAll() {
    const plain = this.drafts.filter((draft) => !draft.needs_reading && draft.status === "pending");
    this.marked = new Set(
      this.markedDrafts().length ? [] : plain.slice(0, 500).map((draft) => draft.description_id),
    );
    this.renderList();
  }

  /** @param {number} position */
  open(position) {
    this.at = Math.max(0, Math.min(position, this.drafts.length - 1));
    this.render();
    this.list.children[this.at]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.target === this.editor && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      return this.decide("approve", [this.current]);
    }
    if (event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
    /** @type {Record<string, () => unknown>} */
    const actions = {
      j: () => this.open(this.at + 1),
      k: () => this.open(this.at - 1),
      x: () => this.mark(this.current),
      a: () => this.decide("approve", [this.current]),
      r: () => this.decide("reject", [this.current]),
      A: () => this.decide("approve", this.markedDrafts()),
      R: () => this.decide("reject", this.markedDrafts()),
      e: () => this.editor.focus(),
      n: () => this.note.focus(),
    };
    // A key that is held down must not approve drafts that no one has read.
    const isHeld = event.repeat && "ar".includes(event.key);
    if (isTyping(event) || isHeld || !this.drafts.length || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    actions[event.key]();
  }

  renderList() {
    this.list.replaceChildren(
      ...this.drafts.map((draft, n) => {
        const node = data.byId.get(draft.subject_id),
          name = node ? fullName(node) : draft.subject_id;
        return h(
          "li",
          { "aria-current": n === this.at && "true" },
          h("input", {
            type: "checkbox",
            "aria-label": `Mark ${name}`,
            checked: this.marked.has(draft.description_id),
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
              this.edits.has(draft.description_id) && badge("edited"),
              draft.flag && badge("flagged", "gap"),
              this.conflicts[draft.description_id] && badge("conflict", "gap"),
            ),
          ),
        );
      }),
    );
    const count = this.markedDrafts().length,
      isWhole = this.drafts.length === this.total;
    this.bulk.replaceChildren(
      h(
        "span",
        { class: "muted" },
        `${counted(this.total, "draft")} to review, the widest reach first`,
      ),
      h(
        "button",
        { class: "more", hidden: isWhole, onclick: () => this.load(this.wanted + PAGE) },
        `List more than these ${this.drafts.length}`,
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

  render() {
    this.renderList();
    const draft = this.current,
      id = draft?.description_id;
    if (!draft)
      return this.detail.replaceChildren(h("p", { class: "empty" }, "Nothing awaits review."));
    this.editor = h(
      "textarea",
      { rows: 4, "aria-label": "The text", oninput: () => this.edits.set(id, this.editor.value) },
      this.edits.get(id) ?? draft.text,
    );
    this.note = h("input", {
      type: "text",
      "aria-label": "A note",
      placeholder: "A note, or why it is rejected",
      value: this.notes.get(id),
      oninput: () => this.notes.set(id, this.note.value),
    });
    this.alert = h("p", { class: "warning", role: "alert" }, this.conflicts[draft.description_id]);
    fill(
      this.detail,
      card(
        [idLink(draft.subject_id), badge(spaced(draft.kind)), badge(`by ${draft.author}`)],
        this.alert,
        draft.flag && h("p", { class: "warning" }, draft.flag),
        draft.status === "stale" &&
          h("p", { class: "warning" }, "Its lineage has changed since this was approved."),
        draft.also_for.length > 0 &&
          h("p", { class: "muted" }, `This decision is also for ${draft.also_for.join(", ")}.`),
        h("div", { class: "form" }, this.editor, this.note),
        draft.suggestion &&
          h(
            "p",
            null,
            `Suggested now: ${draft.suggestion} `,
            h(
              "button",
              {
                onclick: () => {
                  this.editor.value = draft.suggestion ?? "";
                  this.edits.set(id, draft.suggestion);
                },
              },
              "Use it",
            ),
          ),
        h(
          "div",
          { class: "tools" },
          h(
            "button",
            { class: "primary", onclick: () => this.decide("approve", [draft]) },
            "Approve",
            keyCap("a"),
          ),
          h("button", { onclick: () => this.decide("reject", [draft]) }, "Reject", keyCap("r")),
          h("span", { class: "spacer" }),
          h(
            "span",
            { class: "muted" },
            keyCap("j"),
            keyCap("k"),
            " move",
            keyCap("e"),
            " edit",
            keyCap("Ctrl ⏎"),
            " approve the edit",
            keyCap("n"),
            " note",
            keyCap("x"),
            " mark",
          ),
        ),
      ),
      evidenceFor(draft),
    );
  }
}

/** @param {AbortSignal} signal */
export function reviewPage(signal) {
  const desk = new ReviewDesk();
  addEventListener("keydown", (event) => desk.onKey(event), { signal });
  desk.load().catch(toast);
  return [
    h("div", { class: "title" }, h("h1", null, "Review")),
    desk.bulk,
    h("div", { class: "desk" }, desk.list, desk.detail),
  ];
}
