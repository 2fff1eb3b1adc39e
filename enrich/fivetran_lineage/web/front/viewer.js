// The picture with its controls.

import { fullName } from "portal/data.js";
import { h, toast } from "portal/dom.js";
import { pathOf } from "portal/path.js";
import { drawPath } from "portal/picture.js";
import { changeRoute } from "portal/route.js";
import { savePicture } from "portal/saving.js";

/** @import { Path } from "portal/path.js" */
/** @import { Route } from "portal/route.js" */

// Text smaller than this cannot be read, so a larger picture scrolls instead.
const SMALLEST_FIT = 0.62;
// For each mark: how to find it in a picture, how it looks in the legend, and what it means.
const MARKS = [
  [".is-root", "box root", "what you selected"],
  [".link:not(.indirect, .computed)", "solid", "copied or read as it is"],
  [".link.computed", "solid dot", "computed from it"],
  [".link.indirect", "dashed", "a condition, a count or a reader uses it"],
  [".kind-upstream", "box source", "another system"],
  [".kind-exposure, .kind-metric", "box reader", "a dashboard or a metric"],
  [".is-stale", "stale", "its data is late"],
  [".gap-mark", "round gap", "not traced; the reason is listed below"],
  [".expander", "round more", "click for the next hop"],
  [".by-pii .is-pii", "box pii", "personal data that may be readable"],
  [".by-pii .is-hashed", "box hashed", "hashed personal data"],
];

/** @param {string | undefined} text */
function hopsIn(text) {
  return /^\d+$/.test(text ?? "") ? Number(text) : null;
}

/**
 * @param {Subject} node
 * @param {Route} route
 */
export function pathFor(node, route) {
  const opened = new Set((route.open ?? "").split("\n"));
  return pathOf(node, {
    up: hopsIn(route.up),
    down: hopsIn(route.down),
    indirect: route.indirect === "1",
    opened,
  });
}

/**
 * @param {string} label
 * @param {string} key
 * @param {number} hops
 * @param {number} hasMore
 */
function stepper(label, key, hops, hasMore) {
  /** @type {(sign: string, word: string, to: number, disabled: boolean) => Element} */
  const button = (sign, word, to, disabled) =>
    h(
      "button",
      {
        id: `${word}-${key}`,
        "aria-label": `One hop ${word} ${label.toLowerCase()}`,
        disabled,
        onclick: () => changeRoute({ [key]: to, open: null }),
      },
      sign,
    );
  return h(
    "span",
    { class: "stepper" },
    label,
    button("−", "less", hops - 1, !hops),
    h("b", null, String(hops)),
    button("+", "more", hops + 1, !hasMore),
  );
}

/**
 * @param {string} label
 * @param {string} key
 * @param {string} value
 * @param {Route} route
 */
function toggle(label, key, value, route) {
  const onchange = (/** @type {{ target: HTMLInputElement }} */ event) =>
    changeRoute({ [key]: event.target.checked ? value : null });
  return h(
    "label",
    null,
    h("input", { id: key, type: "checkbox", checked: route[key] === value, onchange }),
    label,
  );
}

/**
 * @param {string} text
 * @param {string} label
 * @param {() => unknown} onclick
 */
function toolButton(text, label, onclick) {
  return h("button", { "aria-label": label, title: label, onclick }, text);
}

/**
 * The picture in a frame that can be zoomed and dragged about, over its legend.
 * @param {SVGSVGElement} picture
 */
export function frameFor(picture) {
  const about = { tabindex: 0, "aria-label": "The picture. Arrow keys scroll it." };
  const frame = h("div", { class: "frame-of-picture", ...about }, picture);
  const level = h("span", { class: "muted" });
  const { width, height } = picture.viewBox.baseVal;
  let scale = 1;
  const zoomBy = (/** @type {number} */ factor) => {
    // What is in the middle stays there.
    const x = (frame.scrollLeft + frame.clientWidth / 2) / scale;
    const y = (frame.scrollTop + frame.clientHeight / 2) / scale;
    scale = Math.min(2, Math.max(0.1, scale * factor));
    picture.setAttribute("width", String(width * scale));
    picture.setAttribute("height", String(height * scale));
    frame.scrollTo(x * scale - frame.clientWidth / 2, y * scale - frame.clientHeight / 2);
    level.textContent = `${Math.round(scale * 100)}%`;
  };
  const fit = (/** @type {number} */ smallest) =>
    zoomBy(
      Math.max(
        smallest,
        Math.min(1, (frame.clientWidth - 2) / width, (innerHeight * 0.58) / height),
      ) / scale,
    );
  frame.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse")
      frame.scrollBy(-event.movementX, -event.movementY);
  });
  queueMicrotask(() => {
    fit(SMALLEST_FIT);
    const root = /** @type {SVGGElement} */ (picture.querySelector(".is-root")).getBBox();
    frame.scrollTo(
      (root.x + root.width / 2) * scale - frame.clientWidth / 2,
      root.y * scale - frame.clientHeight / 2,
    );
  });
  const zoom = h(
    "div",
    { class: "zoom" },
    toolButton("−", "Zoom out", () => zoomBy(0.8)),
    level,
    toolButton("+", "Zoom in", () => zoomBy(1.25)),
    toolButton("Fit", "Show it all", () => fit(0)),
  );
  return h("div", null, frame, h("div", { class: "under-picture" }, zoom, legendOf(picture)));
}

/** @param {SVGSVGElement} picture */
function legendOf(picture) {
  const keys = MARKS.filter(([selector]) => picture.querySelector(selector));
  const items = keys.map(([, look, text]) => h("li", null, h("i", { class: look }), text));
  return h("ul", { class: "legend", "aria-label": "Legend" }, items);
}

/**
 * @param {Path} path
 * @param {Route} route
 */
export function viewerOf(path, route) {
  const byPii = route.colour === "pii";
  const expand = (/** @type {Subject} */ node) =>
    changeRoute({
      up: path.up,
      down: path.down,
      open: [route.open, node.id].filter(Boolean).join("\n"),
    });
  const picture = drawPath(path, { byPii, expand });
  const save = (/** @type {"svg" | "png"} */ format) =>
    savePicture(picture, fullName(path.root), format).catch(() =>
      toast("The picture could not be saved."),
    );
  return h(
    "section",
    { class: "card viewer" },
    h(
      "div",
      { class: "tools" },
      stepper("Upstream", "up", path.up, path.moreBefore.size),
      stepper("Downstream", "down", path.down, path.moreAfter.size),
      path.root.table && toggle("Indirect edges (filters and joins)", "indirect", "1", route),
      toggle("Colour by personal data", "colour", "pii", route),
      h("span", { class: "spacer" }),
      toolButton("SVG", "Save as SVG", () => save("svg")),
      toolButton("PNG", "Save as PNG", () => save("png")),
    ),
    frameFor(picture),
    path.isCut &&
      h(
        "p",
        { class: "warning" },
        "The path is too large to draw whole. A + marks where it goes on.",
      ),
  );
}
