// Chooses what the picture shows: one node's own path, so many hops each way.
import { takenOver } from "portal/computations.js";
import { exposuresOf, isConsumer, ROW_ROLES } from "portal/data.js";

// With no number of hops given, the picture stops growing here. No number takes it past the other.
const COMFORTABLE = 45;
const MOST_NODES = 400;

/**
 * @typedef {object} Path
 * @property {Subject} root
 * @property {Set<Subject>} nodes
 * @property {Set<Step>} steps
 * @property {Set<Subject>} moreBefore Those whose inputs are not all drawn.
 * @property {Set<Subject>} moreAfter
 * @property {number} up How many hops are drawn.
 * @property {number} down
 * @property {boolean} isCut
 */
/** @typedef {{ up: number | null, down: number | null, indirect: boolean, opened: Set<string> }} PathOptions */

/**
 * @param {Subject} node
 * @param {boolean} isDown
 * @param {boolean} isRoot
 * @param {boolean} indirect
 * @returns {Step[]}
 */
function stepsFrom(node, isDown, isRoot, indirect) {
  if (!node.table) {
    if (isDown)
      return node.readers.filter((to) => to.kind !== "test").map((to) => ({ from: node, to }));
    return node.inputs.filter((from) => !from.table).map((from) => ({ from, to: node }));
  }
  const counts = (/** @type {Edge} */ edge) =>
    edge.role !== "unused" && (indirect || !ROW_ROLES.has(edge.role));
  if (!isDown) {
    const ofRows = node.table.into.filter((edge) => edge.from.table || isRoot);
    const edges = [...node.into, ...ofRows].filter(counts);
    return [...edges, ...takenOver(node).map((from) => ({ from, to: node }))];
  }
  const readers = [
    ...exposuresOf(node),
    ...node.readers.filter((reader) => reader.kind !== "test"),
  ];
  return [...node.out.filter(counts), ...[...new Set(readers)].map((to) => ({ from: node, to }))];
}

/**
 * @param {Path} path
 * @param {Subject} root
 * @param {boolean} isDown
 * @param {number | null} hops
 * @param {PathOptions} options
 */
function walk(path, root, isDown, hops, { indirect, opened }) {
  const end = (/** @type {Step} */ step) => (isDown ? step.to : step.from);
  const seen = new Set([root]);
  let frontier = [root],
    depth = 0,
    shownDepth = 0;
  while (frontier.length) {
    const steps = new Map(
      frontier.map((node) => [node, stepsFrom(node, isDown, node === root, indirect)]),
    );
    const size = seen.size + new Set([...steps.values()].flat().map(end)).size;
    const goesOn =
      depth === shownDepth && (hops == null ? !depth || size <= COMFORTABLE : depth < hops);
    frontier = [];
    for (const [node, each] of steps) {
      for (const step of each) {
        const isWanted = (goesOn || opened.has(node.id)) && seen.size < MOST_NODES;
        if (!isWanted && !seen.has(end(step))) path[isDown ? "moreAfter" : "moreBefore"].add(node);
        else path.steps.add(step);
        if (!isWanted || seen.has(end(step))) continue;
        seen.add(end(step));
        frontier.push(end(step));
      }
    }
    depth++;
    if (goesOn && frontier.length) shownDepth = depth;
  }
  for (const node of seen) path.nodes.add(node);
  path.isCut ||= seen.size >= MOST_NODES;
  return shownDepth;
}

/**
 * @param {Subject} root
 * @param {PathOptions} options
 */
export function pathOf(root, options) {
  /** @type {Path} */
  const path = {
    root,
    nodes: new Set(),
    steps: new Set(),
    moreBefore: new Set(),
    moreAfter: new Set(),
    up: 0,
    down: 0,
    isCut: false,
  };
  path.up = walk(path, root, false, options.up, options);
  path.down = !root.table && isConsumer(root) ? 0 : walk(path, root, true, options.down, options);
  return path;
}

/** @param {Path} path */
export function edgesOf(path) {
  return [...path.steps].filter((step) => step.role !== undefined);
}
