// The review queue: each draft beside its evidence.
import { counted, h, isTyping, spaced, toast } from "./dom.js";
import { data, fullName } from "./data.js";
import { badge, card, hopsGrid, idLink } from "./parts.js";
import { pathOf } from "./path.js";
import { drawPath } from "./picture.js";
import { callServer, session } from "./server.js";
import { frameFor } from "./viewer.js";

function keyCap(letter) {
  return h("kbd", { "aria-hidden": "true" }, letter);
}

function evidenceFor(draft) {
  const node = data.byId.get(draft.subject_id);
  if (!node) return null;
  const down = draft.kind === "pii_narrative" ? null : 0;
  const path = pathOf(node, { up: null, down, indirect: false, opened: new Set() });
  const hops = node.table ? [...path.steps].filter((step) => step.role) : node.into.filter((edge) => edge.from.table);
  return card("Evidence", frameFor(drawPath(path, { byPii: true })), hops.length > 0 && hopsGrid(hops));
}

const PAGE = 100;
// A second click or key this soon is a slip, and would decide a draft that no one has read.
const READING_MILLISECONDS = 600;

class ReviewDesk {
  constructor() {
    Object.assign(this, { drafts: [], total: 0, at: 0, wanted: PAGE, conflicts: {}, isBusy: false, shownAt: -Infinity });
    // These are by a draft's id, so that they outlast moving about and reloading.
    Object.assign(this, { marked: new Set(), edits: new Map(), notes: new Map() });
    this.list = h("ol", { class: "queue card", "aria-label": "Drafts" });
    this.detail = h("div");
    this.bulk = h("div", { class: "tools" });
  }

  get current() {
    return this.drafts[this.at];
  }

  async load(wanted = this.wanted) {
    const { total, descriptions: drafts } = await callServer(`reviews?limit=${wanted}`);
    const stays = drafts.findIndex((draft) => draft.description_id === this.current?.description_id);
    const at = stays >= 0 ? stays : Math.max(0, Math.min(this.at, drafts.length - 1));
    Object.assign(this, { total, drafts, wanted, at });
    this.render();
  }

  markedDrafts() {
    return this.drafts.filter((draft) => this.marked.has(draft.description_id));
  }

  async decide(decision, drafts) {
    if (this.isBusy || !drafts.length || performance.now() < this.shownAt + READING_MILLISECONDS) return;
    const decisions = drafts.map(({ description_id, text }) => ({
      description_id, decision, seen_text: text, text: this.edits.get(description_id), note: this.notes.get(description_id) || null,
    }));
    this.isBusy = true;
    try {
      await callServer("decisions", "POST", { decisions });
      session.hasDecided = true;
      await this.load();
      this.shownAt = performance.now();
      toast(`${decision === "approve" ? "Approved" : "Rejected"} ${counted(drafts.length, "draft")}.`);
    } catch (error) {
      this.refused(error);
    }
    this.isBusy = false;
  }

  // What the steward typed stays in view.
  refused(error) {
    if (!error.conflicts) return toast(error.message);
    Object.assign(this.conflicts, error.conflicts);
    for (const id of Object.keys(error.conflicts)) this.marked.delete(id);
    this.alert.replaceChildren(`Nothing was recorded. ${error.message} `, h("button", { onclick: () => this.load() }, "Reload the queue"));
    this.renderList();
  }

  mark(draft) {
    if (!this.marked.delete(draft.description_id)) this.marked.add(draft.description_id);
    this.renderList();
  }

  markAll() {
    const plain = this.drafts.filter((draft) => !draft.needs_reading && draft.status === "pending");
    this.marked = new Set(this.markedDrafts().length ? [] : plain.slice(0, 500).map((draft) => draft.description_id));
    this.renderList();
  }

  open(position) {
    this.at = Math.max(0, Math.min(position, this.drafts.length - 1));
    this.render();
    this.list.children[this.at]?.scrollIntoView({ block: "nearest" });
  }

  onKey(event) {
    if (event.target === this.editor && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      return this.decide("approve", [this.current]);
    }
    if (event.key === "Escape") event.target.blur();
    const actions = {
      j: () => this.open(this.at + 1), k: () => this.open(this.at - 1), x: () => this.mark(this.current),
      a: () => this.decide("approve", [this.current]), r: () => this.decide("reject", [this.current]),
      A: () => this.decide("approve", this.markedDrafts()), R: () => this.decide("reject", this.markedDrafts()),
      e: () => this.editor.focus(), n: () => this.note.focus(),
    };
    // A key that is held down must not approve drafts that no one has read.
    const isHeld = event.repeat && "ar".includes(event.key);
    if (isTyping(event) || isHeld || !this.drafts.length || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  renderList() {
    this.list.replaceChildren(...this.drafts.map((draft, n) => {
      const node = data.byId.get(draft.subject_id), name = node ? fullName(node) : draft.subject_id;
      return h("li", { "aria-current": n === this.at && "true" },
        h("input", { type: "checkbox", "aria-label": `Mark ${name}`, checked: this.marked.has(draft.description_id), onchange: () => this.mark(draft) }),
        h("button", { onclick: () => this.open(n) }, h("strong", null, name),
          h("span", { class: "muted" }, spaced(draft.kind), draft.status === "stale" && badge("stale", "pii"),
            this.edits.has(draft.description_id) && badge("edited"), draft.flag && badge("flagged", "gap"), this.conflicts[draft.description_id] && badge("conflict", "gap"))));
    }));
    const count = this.markedDrafts().length, isWhole = this.drafts.length === this.total;
    this.bulk.replaceChildren(
      h("span", { class: "muted" }, `${counted(this.total, "draft")} to review, the widest reach first`),
      h("button", { class: "more", hidden: isWhole, onclick: () => this.load(this.wanted + PAGE) }, `List more than these ${this.drafts.length}`),
      h("span", { class: "spacer" }),
      h("button", { onclick: () => this.markAll() }, count ? "Unmark all" : "Mark those listed"),
      h("button", { disabled: !count, onclick: () => this.decide("approve", this.markedDrafts()) }, `Approve ${count} marked`, keyCap("A")),
      h("button", { disabled: !count, onclick: () => this.decide("reject", this.markedDrafts()) }, `Reject ${count} marked`, keyCap("R")));
  }

  render() {
    this.renderList();
    const draft = this.current, id = draft?.description_id;
    if (!draft) return this.detail.replaceChildren(h("p", { class: "empty" }, "Nothing awaits review."));
    this.editor = h("textarea", { rows: 4, "aria-label": "The text", oninput: () => this.edits.set(id, this.editor.value) }, this.edits.get(id) ?? draft.text);
    this.note = h("input", { type: "text", "aria-label": "A note", placeholder: "A note, or why it is rejected", value: this.notes.get(id), oninput: () => this.notes.set(id, this.note.value) });
    this.alert = h("p", { class: "warning", role: "alert" }, this.conflicts[draft.description_id]);
    this.detail.replaceChildren(...[
      card([idLink(draft.subject_id), badge(spaced(draft.kind)), badge(`by ${draft.author}`)],
        this.alert,
        draft.flag && h("p", { class: "warning" }, draft.flag),
        draft.status === "stale" && h("p", { class: "warning" }, "Its lineage has changed since this was approved."),
        draft.also_for.length > 0 && h("p", { class: "muted" }, `This decision is also for ${draft.also_for.join(", ")}.`),
        h("div", { class: "form" }, this.editor, this.note),
        draft.suggestion && h("p", null, `Suggested now: ${draft.suggestion} `, h("button", { onclick: () => this.edits.set(id, (this.editor.value = draft.suggestion)) }, "Use it")),
        h("div", { class: "tools" },
          h("button", { class: "primary", onclick: () => this.decide("approve", [draft]) }, "Approve", keyCap("a")),
          h("button", { onclick: () => this.decide("reject", [draft]) }, "Reject", keyCap("r")),
          h("span", { class: "spacer" }),
          h("span", { class: "muted" }, keyCap("j"), keyCap("k"), " move", keyCap("e"), " edit", keyCap("Ctrl ⏎"), " approve the edit", keyCap("n"), " note", keyCap("x"), " mark"))),
      evidenceFor(draft),
    ].filter(Boolean));
  }
}

export function reviewPage(signal) {
  const desk = new ReviewDesk();
  addEventListener("keydown", (event) => desk.onKey(event), { signal });
  desk.load().catch((error) => toast(error.message));
  return [h("div", { class: "title" }, h("h1", null, "Review")), desk.bulk, h("div", { class: "desk" }, desk.list, desk.detail)];
}
