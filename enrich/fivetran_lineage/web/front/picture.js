// Draws a path as SVG.

import { fullName, VALUE_ROLES } from "portal/data.js";
import { spaced, svg } from "portal/dom.js";
import { clipped, HEAD, layOut, portOf, ROW } from "portal/layout.js";
import { hrefOfNode } from "portal/route.js";

/** @import { Box, Link } from "portal/layout.js" */
/** @import { Path } from "portal/path.js" */
/** @typedef {((node: Subject) => void) | undefined} Expand */

/** @param {Subject} node */
function piiTone(node) {
  const columns = (node.table ? [node] : node.columns).filter((column) => column.piiClass);
  if (!columns.length) return "";
  return columns.every((column) => column.piiHandling === "hashed") ? "is-hashed" : "is-pii";
}

/** @param {Link} options */
function curve({ step, start, end, lanes }) {
  let x = start.x + start.width,
    y = portOf(start, step.from),
    d = `M${x} ${y}`;
  for (const item of [...lanes, end]) {
    const toY = item === end ? portOf(end, step.to) : item.y + item.height / 2;
    const toX = item.x - (item === end ? 16 : 0),
      bend = (x + toX) / 2;
    d += ` C${bend} ${y} ${bend} ${toY} ${toX} ${toY} H${item.x + (item === end ? 0 : item.width)}`;
    [x, y] = [item.x + item.width, toY];
  }
  return d;
}

/**
 * A hop within one table, as between a workbook's fields, leaves its left side and comes back.
 * @param {Link} options
 */
function loop({ step, end }) {
  const from = portOf(end, step.from),
    to = portOf(end, step.to),
    x = end.x - 12;
  return `M${end.x} ${from} H${x} C${x - 14} ${from} ${x - 14} ${to} ${x} ${to} H${end.x}`;
}

/** @param {Link} link */
function drawLink(link) {
  const { step, start, end } = link,
    d = start === end ? loop(link) : curve(link);
  const isIndirect = step.role
    ? !VALUE_ROLES.has(step.role)
    : Boolean(step.from.table || step.to.table);
  const tone =
    piiTone(step.from) && step.from.table && step.to.table && !isIndirect ? piiTone(step.to) : "";
  const about =
    step.role !== undefined
      ? [
          spaced(step.role),
          step.expression,
          `evidence: ${step.evidence}, confidence ${step.confidence}`,
        ]
      : [
          `${step.to.name} reads ${step.to.table ? "the rows of " : ""}${(step.from.table ?? step.from).name}`,
        ];
  const isComputed = step.role && !isIndirect && step.role !== "identity";
  const y = portOf(end, step.to);
  return svg(
    "g",
    { class: `link ${tone} ${isIndirect ? "indirect" : ""} ${isComputed ? "computed" : ""}` },
    svg("title", null, about.filter(Boolean).join("\n")),
    svg("path", { class: "reach", d }),
    svg("path", { class: "line", d }),
    svg("path", { class: "tip", d: `M${end.x} ${y} l-7 -3.5 v7 z` }),
    isComputed && svg("circle", { class: "tip", cx: end.x - 13, cy: y, r: 3.5 }),
  );
}

/**
 * @param {string[]} reasons
 * @param {number} x
 * @param {number} y
 */
function gapMark(reasons, x, y) {
  return (
    reasons.length > 0 &&
    svg(
      "g",
      { class: "gap-mark", transform: `translate(${x} ${y})` },
      svg("title", null, `Not traced: ${reasons.join("; ")}`),
      svg("circle", { r: 8 }),
      svg("text", { y: 4 }, "?"),
    )
  );
}

/**
 * @param {Path} path
 * @param {Box} box
 * @param {Subject} node
 * @param {Expand} expand
 */
function expanders(path, box, node, expand) {
  if (!expand) return [];
  const sides = [
    { more: path.moreBefore, x: box.x - 11, side: "before" },
    { more: path.moreAfter, x: box.x + box.width + 11, side: "after" },
  ];
  return sides
    .filter(({ more }) => more.has(node))
    .map(({ x, side }) => {
      const onkeydown = (/** @type {KeyboardEvent} */ event) =>
        ["Enter", " "].includes(event.key) && expand(node);
      const about = {
        role: "button",
        tabindex: 0,
        "aria-label": `Show the hop ${side} ${fullName(node)}`,
      };
      return svg(
        "g",
        {
          class: "expander",
          ...about,
          transform: `translate(${x} ${portOf(box, node)})`,
          onclick: () => expand(node),
          onkeydown,
        },
        svg("circle", { r: 8 }),
        svg("text", { y: 4 }, "+"),
      );
    });
}

/**
 * @param {Path} path
 * @param {Box} box
 * @param {Column} column
 */
function drawRow(path, box, column) {
  const y = portOf(box, column),
    state = `${piiTone(column)} ${column === path.root ? "is-root" : ""}`;
  return svg(
    "a",
    { class: `row ${state}`, href: hrefOfNode(column), "aria-label": fullName(column) },
    svg("title", null, column.id),
    svg("rect", { x: box.x + 4, y: y - ROW / 2 + 1, width: box.width - 8, height: ROW - 2, rx: 4 }),
    svg("text", { x: box.x + 14, y: y + 4 }, clipped(column.name)),
    gapMark(column.gaps, box.x + box.width - 16, y),
  );
}

/**
 * @param {Path} path
 * @param {Box} box
 * @param {Expand} expand
 */
function drawBox(path, box, expand) {
  const { table, x, y, width, height, rows } = box;
  const gaps = rows.length ? table.gaps : [table, ...table.columns].flatMap((node) => node.gaps);
  const state = `${path.root.table ? "" : piiTone(table)} ${table === path.root ? "is-root" : ""}`;
  return svg(
    "g",
    { class: `box kind-${table.kind} ${state} ${table.staleReason ? "is-stale" : ""}` },
    svg("rect", { class: "frame", x, y, width, height, rx: 7 }),
    svg(
      "a",
      { href: hrefOfNode(table), "aria-label": table.name },
      svg("title", null, table.id),
      svg("rect", { class: "head", x, y, width, height: HEAD, rx: 7 }),
      svg("text", { class: "place", x: x + 14, y: y + 16 }, box.caption),
      svg("text", { class: "name", x: x + 14, y: y + 32 }, clipped(table.name)),
      gapMark(gaps.slice(0, 3), x + width - 16, y + 14),
    ),
    rows.map((column) => drawRow(path, box, column)),
    [table, ...rows].map((node) => expanders(path, box, node, expand)),
  );
}

/**
 * @param {Path} path
 * @param {{ byPii: boolean, expand?: Expand }} options
 */
export function drawPath(path, { byPii, expand }) {
  const { boxes, links, width, height } = layOut(path);
  const about = { role: "group", "aria-label": `The lineage of ${fullName(path.root)}` };
  return svg(
    "svg",
    {
      class: `picture ${byPii ? "by-pii" : ""}`,
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      ...about,
    },
    links.map(drawLink),
    boxes.map((box) => drawBox(path, box, expand)),
  );
}
