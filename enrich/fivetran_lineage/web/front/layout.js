// Places a path's tables in layers from left to right. A box is a table, with a row for each column.
import { fullName, groupedBy, tableOf } from "portal/data.js";
import { kindOf } from "portal/parts.js";

/** @import { Path } from "portal/path.js" */

/**
 * A box, or the room that is kept for a line.
 * @typedef {object} Item
 * @property {number} layer
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {number} height
 * @property {Item[]} before
 * @property {Item[]} after
 */
/** @typedef {Item & { table: Table, rows: Column[], caption: string }} Box */
/** @typedef {{ step: Step, start: Box, end: Box, lanes: Item[] }} Link */

export const HEAD = 42,
  ROW = 24;
const GAP_X = 58,
  GAP_Y = 18,
  LANE = 8,
  MARGIN = 28,
  CHARACTER = 7,
  LONGEST = 34;

/** @param {string} text */
export function clipped(text) {
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
}

/** @param {Table} table */
function captionOf(table) {
  const place = ["upstream", "dataset", "job"].includes(table.kind) ? table.place : kindOf(table);
  return clipped(place.toUpperCase()) + (table.staleReason ? " · STALE" : "");
}

/**
 * @param {number} layer
 * @returns {Item}
 */
function blankItem(layer) {
  return { layer, x: 0, y: 0, width: 0, height: LANE, before: [], after: [] };
}

/** @param {Path} path */
function boxesOf(path) {
  /** @type {Map<Table, Box>} */
  const boxes = new Map();
  for (const node of path.nodes) {
    const table = tableOf(node);
    const box = boxes.get(table) ?? { ...blankItem(0), table, rows: [], caption: captionOf(table) };
    boxes.set(table, box);
    if (node.table) box.rows.push(node);
  }
  for (const box of boxes.values()) {
    box.rows.sort((a, b) => fullName(a).localeCompare(fullName(b)));
    const names = [box.table, ...box.rows].map((node) => clipped(node.name).length);
    const longest = Math.max(12, box.caption.length - 2, ...names);
    box.width = 44 + CHARACTER * longest;
    box.height = HEAD + ROW * box.rows.length + (box.rows.length ? 4 : 0);
  }
  return boxes;
}

/**
 * The longest way to each, and then each first box moves up to those that it feeds.
 * @param {Box[]} boxes
 * @param {Link[]} links
 */
function assignLayers(boxes, links) {
  for (let pass = 0, moved = true; moved && pass < boxes.length; pass++) {
    moved = false;
    for (const { start, end } of links) {
      if (end.layer <= start.layer) [end.layer, moved] = [start.layer + 1, true];
    }
  }
  const fed = new Set(links.map((link) => link.end));
  for (const box of boxes.filter((each) => !fed.has(each))) {
    const next = links.filter((link) => link.start === box).map((link) => link.end.layer);
    if (next.length) box.layer = Math.min(...next) - 1;
  }
}

/**
 * A line gets a lane in each layer that it crosses, so that it never runs behind a box.
 * @param {Link[]} links
 */
function addLanes(links) {
  /** @type {Map<string, Item>} */
  const lanes = new Map();
  for (const link of links) {
    for (let layer = link.start.layer + 1; layer < link.end.layer; layer++) {
      const key = `${layer} ${link.step.from.id}`;
      const lane = lanes.get(key) ?? blankItem(layer);
      lanes.set(key, lane);
      link.lanes.push(lane);
    }
    [link.start, ...link.lanes].forEach((item, n) => {
      const next = link.lanes[n] ?? link.end;
      item.after.push(next);
      next.before.push(item);
    });
  }
  return [...lanes.values()];
}

/**
 * Each item goes as near as it can to the middle of its neighbours.
 * @param {Item[]} layer
 * @param {"before" | "after"} side
 */
function stack(layer, side) {
  const middle = (/** @type {Item} */ item) => item.y + item.height / 2;
  const wishes = layer.map((item) => {
    const others = item[side].length ? item[side] : [item];
    return { item, wish: others.reduce((sum, each) => sum + middle(each), 0) / others.length };
  });
  wishes.sort((a, b) => a.wish - b.wish);
  let floor = -Infinity,
    drift = 0;
  for (const [n, { item, wish }] of wishes.entries()) {
    layer[n] = item;
    item.y = Math.max(wish - item.height / 2, floor);
    floor = item.y + item.height + ("table" in item ? GAP_Y : LANE);
    drift += (middle(item) - wish) / layer.length;
  }
  for (const item of layer) item.y -= drift;
}

/**
 * In the order in which their lines arrive.
 * @param {Box} box
 * @param {Link[]} links
 */
function sortRows(box, links) {
  const arriving = links.filter((link) => link.end === box);
  const heights = new Map(
    arriving.map((link) => [
      link.step.to,
      link.lanes.at(-1)?.y ?? portOf(link.start, link.step.from),
    ]),
  );
  box.rows.sort((a, b) => (heights.get(a) ?? 0) - (heights.get(b) ?? 0));
}

/** @param {Path} path */
export function layOut(path) {
  const byTable = boxesOf(path),
    boxes = [...byTable.values()];
  const boxOf = (/** @type {Subject} */ node) => /** @type {Box} */ (byTable.get(tableOf(node)));
  /** @type {Link[]} */
  const ends = [...path.steps].map((step) => ({
    step,
    start: boxOf(step.from),
    end: boxOf(step.to),
    lanes: [],
  }));
  const links = ends.filter((link) => link.start !== link.end);
  const loops = ends.filter(({ step, start, end }) => start === end && step.from !== step.to);
  assignLayers(boxes, links);
  const items = [...boxes, ...addLanes(links)];
  const layers = [...groupedBy(items, (item) => item.layer)]
    .sort(([a], [b]) => a - b)
    .map(([, layer]) => layer);
  for (const side of /** @type {const} */ (["before", "after", "before"])) {
    for (const layer of side === "before" ? layers : [...layers].reverse()) stack(layer, side);
  }
  const top = items.reduce((least, item) => Math.min(least, item.y), Infinity) - MARGIN;
  let x = MARGIN,
    height = 0;
  for (const layer of layers) {
    const width = layer.reduce((most, item) => Math.max(most, item.width), 0);
    for (const item of layer) {
      Object.assign(item, { x, width, y: item.y - top });
      height = Math.max(height, item.y + item.height + MARGIN);
    }
    x += width + GAP_X;
  }
  for (const box of boxes.sort((a, b) => a.x - b.x || a.y - b.y)) sortRows(box, links);
  return { boxes, links: [...links, ...loops], width: x - GAP_X + MARGIN, height };
}

/**
 * @param {Box} box
 * @param {Subject} node
 */
export function portOf(box, node) {
  return box.y + (node.table ? HEAD + ROW * (box.rows.indexOf(node) + 0.5) : HEAD / 2);
}
