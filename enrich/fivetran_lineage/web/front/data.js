// Unpacks what web/snapshot.py packs. A node is a table or a column, and a column has a `table`.

export const data = /** @type {Graph} */ ({});

export const VALUE_ROLES = new Set(["identity", "transformation", "aggregation"]);
export const ROW_ROLES = new Set(["join", "filter", "group_by", "sort"]);
const CONSUMER_KINDS = new Set(["test", "exposure", "metric"]);
/** Most lists stay empty, so they share this one. @type {never[]} */
const NOTHING = [];

/**
 * @template T
 * @param {T[]} list
 * @param {T} item
 */
function added(list, item) {
  if (list === NOTHING) return [item];
  list.push(item);
  return list;
}

/**
 * @param {Payload} packed
 * @param {Table[]} tables
 */
function unpackColumns(packed, tables) {
  /** @type {Column[]} */
  const columns = [];
  let position = 0;
  const next = () => packed.strings[packed.columns[position++]];
  for (const table of tables) {
    for (let left = table.columnCount ?? 0; left > 0; left--) {
      const column = {
        table,
        id: table.id + next(),
        name: next() ?? "",
        type: next(),
        status: next(),
        description: next(),
        term: next(),
        piiClass: next(),
        piiHandling: next(),
        piiOrigin: next(),
        narrative: next(),
        into: NOTHING,
        out: NOTHING,
        readers: NOTHING,
        gaps: NOTHING,
      };
      table.columns.push(column);
      columns.push(column);
    }
  }
  return columns;
}

/**
 * @param {Payload} packed
 * @param {Subject[]} nodes
 */
function link(packed, nodes) {
  const { edgeEnds, reads, strings } = packed;
  let position = 0;
  const next = () => strings[packed.edges[position++]];
  for (let n = 0; n < edgeEnds.length; n += 2) {
    const from = nodes[edgeEnds[n]],
      to = nodes[edgeEnds[n + 1]];
    const edge = {
      from,
      to,
      role: next(),
      expression: next(),
      evidence: next(),
      confidence: next(),
      flags: next() ?? "",
    };
    from.out = added(from.out, edge);
    to.into = added(to.into, edge);
  }
  for (let n = 0; n < reads.length; n += 2) {
    const read = nodes[reads[n]],
      reader = tableOf(nodes[reads[n + 1]]);
    if (read === reader) continue;
    read.readers = added(read.readers, reader);
    reader.inputs.push(read);
  }
  for (const [n, reason] of packed.gaps) nodes[n].gaps = added(nodes[n].gaps, reason);
}

/** @param {Payload} packed */
export function loadData(packed) {
  const blank = () => ({
    columns: [],
    inputs: [],
    into: NOTHING,
    out: NOTHING,
    readers: NOTHING,
    gaps: NOTHING,
  });
  const tables = packed.tables.map((table) => ({ ...table, name: table.name ?? "", ...blank() }));
  const columns = unpackColumns(packed, tables);
  const nodes = [...tables, ...columns];
  link(packed, nodes);
  const byId = new Map();
  for (const node of nodes) byId.set(node.id, node);
  const costs = new Map(packed.costs.map(([id, rows, spend]) => [id, { rows, spend }]));
  const { edgeEnds, edges, reads, gaps, strings, ...summary } = packed;
  Object.assign(data, summary, { tables, columns, nodes, byId, costs });
}

/**
 * Where a user's view was cut down to some schemas, and not where tracing failed.
 * @param {string} reason
 */
export function isCut(reason) {
  return reason.endsWith("you may not see");
}

/**
 * @param {Subject} node
 * @returns {Table}
 */
export function tableOf(node) {
  return node.table ?? node;
}

/** @param {Subject} node */
export function fullName(node) {
  return node.table ? `${node.table.name}.${node.name}` : node.name;
}

/** @param {Table} table */
export function isConsumer(table) {
  return CONSUMER_KINDS.has(table.kind);
}

/** @param {Table} table */
export function isInWarehouse(table) {
  return !table.id.includes("://");
}

/**
 * A BI tool says which columns a dashboard uses, and dbt does not.
 * @param {Subject} node
 */
export function exposuresOf(node) {
  const exposures = tableOf(node).readers.filter((reader) => reader.kind === "exposure");
  return exposures.filter((each) => !each.namesColumns || node.readers.includes(each));
}

/**
 * A table, and then all that it is built from, nearest first.
 * @param {Table} table
 */
export function upstreamTables(table) {
  return reached([table], (each) => each.inputs.filter((input) => !input.table));
}

/**
 * The starts, and then all that they lead to, nearest first.
 * @template T
 * @param {T[]} starts
 * @param {(node: T) => T[]} neighbours
 */
export function reached(starts, neighbours) {
  const found = new Set(starts);
  for (const node of found) for (const next of neighbours(node)) found.add(next);
  return [...found];
}

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupedBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.set(key, added(groups.get(key) ?? NOTHING, item));
  }
  return groups;
}
