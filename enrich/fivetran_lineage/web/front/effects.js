// @ts-nocheck
// What a node reaches, and what it costs. `lineage impact` has the exact verdict for a given change.
import { data, exposuresOf, isConsumer, isCut, reached, tableOf } from "portal/data.js";

function readersOf(table) {
  return table.readers.filter((reader) => reader.kind !== "test");
}

function hasGap(table) {
  return table.gaps.length > 0 || table.columns.some((column) => column.gaps.length);
}

// The SQL that names a column, also after a star has passed it on.
function namers(column) {
  if (column.table.kind === "upstream") return [];
  const passed = reached([column], (each) =>
    each.out.filter((edge) => edge.flags.includes("s") && edge.to.table).map((edge) => edge.to),
  );
  const naming = passed.flatMap((each) => each.out.filter((edge) => !edge.flags.includes("s")));
  return [...new Set(naming.map((edge) => tableOf(edge.to)))];
}

export function effectsOf(node) {
  const next = (each) =>
    each.table
      ? [
          ...each.out.filter((edge) => edge.role !== "unused").map((edge) => edge.to),
          ...readersOf(each),
          ...exposuresOf(each),
        ]
      : readersOf(each);
  const all = reached([node], next),
    tables = new Set(all.map(tableOf));
  const doubtful = new Set(
    [...tables].flatMap(readersOf).filter((reader) => !isConsumer(reader) && hasGap(reader)),
  );
  for (const each of all) if (each.gaps.some(isCut)) doubtful.add(tableOf(each));
  tables.delete(tableOf(node));
  return {
    columns: all.filter((each) => each.table).length - (node.table ? 1 : 0),
    tables: [...tables].filter((table) => !isConsumer(table)),
    consumers: [...tables].filter(isConsumer),
    namers: node.table ? namers(node) : node.kind === "upstream" ? [] : readersOf(node),
    doubtful: [...doubtful],
  };
}

export function costOf(table) {
  const behind =
    table.kind === "upstream"
      ? table.readers
      : reached([table], (each) => each.inputs.filter((input) => !input.table));
  const costs = behind.map((each) => data.costs.get(each.id)).filter(Boolean);
  const sum = (key) => costs.reduce((total, cost) => total + (cost[key] ?? 0), 0);
  const spend = costs.some((cost) => cost.spend != null) ? sum("spend") : null;
  return costs.length ? { tables: costs.length, rows: sum("rows"), spend } : null;
}
