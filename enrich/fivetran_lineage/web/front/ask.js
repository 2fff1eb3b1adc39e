// Questions in plain words.
import { h, toast } from "portal/dom.js";
import { idLink } from "portal/parts.js";
import { callServer } from "portal/server.js";

const EXAMPLES = [
  "Where does revenue come from?",
  "Which dashboards show email addresses?",
  "What is stale?",
];
/** @typedef {{ question: string, answer: string, subject: string | null, author: string }} Turn */
/** @type {Turn[]} */
const turns = [];

/** @param {Turn} options */
function turnCard({ question, answer, author }) {
  const pieces = answer.split("`").map(idLink);
  const by =
    author === "rules"
      ? "From the graph, by rules"
      : `Written by ${author.replace("llm:", "")}, from the graph`;
  return h(
    "section",
    { class: "card" },
    h("h2", null, question),
    h("p", { class: "prose" }, pieces),
    h("span", { class: "muted" }, by),
  );
}

export function askPage() {
  const log = h("div", { "aria-live": "polite" }, turns.map(turnCard).reverse());
  const input = h("input", {
    type: "text",
    "aria-label": "Your question",
    placeholder: "Ask about a number, a table or a dashboard",
  });
  /** @param {string} question */
  async function send(question) {
    if (!question.trim() || input.readOnly) return;
    input.readOnly = true;
    try {
      const earlier = turns
        .slice(-6)
        .map(({ question, answer, subject }) => ({ question, answer, subject }));
      turns.push({ question, ...(await callServer("ask", "POST", { question, earlier })) });
      log.prepend(turnCard(turns[turns.length - 1]));
      input.value = "";
    } catch (error) {
      toast(error);
    }
    input.readOnly = false;
  }
  input.addEventListener("keydown", (event) => event.key === "Enter" && send(input.value));
  queueMicrotask(() => input.focus());
  return h(
    "div",
    { class: "narrow" },
    h("div", { class: "title" }, h("h1", null, "Ask")),
    h(
      "div",
      { class: "tools" },
      input,
      h("button", { class: "primary", onclick: () => send(input.value) }, "Ask"),
    ),
    h(
      "div",
      { class: "tools" },
      EXAMPLES.map((text) => h("button", { class: "more", onclick: () => send(text) }, text)),
    ),
    log,
  );
}
