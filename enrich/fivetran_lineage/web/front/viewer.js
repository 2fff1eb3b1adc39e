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
 * A frame that fits the picture in, and can be dragged about.
 * @param {SVGSVGElement} picture
 */
export function frameFor(picture) {
  const frame = h(
    "div",
    { class: "frame-of-picture", tabindex: 0, "aria-label": "The picture. Arrow keys scroll it." },
    picture,
  );
  const { width, height } = picture.viewBox.baseVal;
  let scale = 1;
  const zoomBy = (/** @type {number} */ factor) => {
    scale = Math.min(2, Math.max(0.1, scale * factor));
    picture.setAttribute("width", String(width * scale));
    picture.setAttribute("height", String(height * scale));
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
  return Object.assign(frame, { zoomBy, fit });
}

/** @param {boolean} byPii */
function legend(byPii) {
  const keys = [
    ["solid", "copied"],
    ["dot", "computed"],
    ["dashed", "indirect"],
    ["gap", "not traced"],
  ];
  if (byPii) keys.push(["pii", "personal data"], ["hashed", "hashed"]);
  return h(
    "div",
    { class: "legend" },
    keys.map(([kind, text]) => h("span", null, h("i", { class: kind }), text)),
  );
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
  const picture = drawPath(path, { byPii, expand }),
    frame = frameFor(picture);
  /** @type {(text: string, label: string, onclick: () => unknown) => Element} */
  const button = (text, label, onclick) =>
    h("button", { "aria-label": label, title: label, onclick }, text);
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
      path.root.table && toggle("Indirect edges", "indirect", "1", route),
      toggle("Colour by personal data", "colour", "pii", route),
      h("span", { class: "spacer" }),
      button("−", "Zoom out", () => frame.zoomBy(0.8)),
      button("+", "Zoom in", () => frame.zoomBy(1.25)),
      button("Fit", "Show it all", () => frame.fit(0)),
      button("SVG", "Save as SVG", () => save("svg")),
      button("PNG", "Save as PNG", () => save("png")),
    ),
    frame,
    path.isCut &&
      h(
        "p",
        { class: "warning" },
        "The path is too large to draw whole. A + marks where it goes on.",
      ),
    legend(byPii),
  );
}
