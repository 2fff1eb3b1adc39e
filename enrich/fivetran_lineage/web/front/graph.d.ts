// The graph as the page holds it. web/payload.py packs it, and data.js unpacks it.

interface Linked {
  id: string;
  name: string;
  description?: string;
  into: Edge[];
  out: Edge[];
  /** The tables, tests and dashboards that read it. */
  readers: Table[];
  gaps: string[];
}

interface Table extends Linked {
  table?: undefined;
  kind: string;
  place: string;
  connection?: string;
  materialization?: string;
  owner?: string;
  logic?: string;
  story?: string;
  lastSynced?: string;
  staleSince?: string;
  staleReason?: string;
  columnCount?: number;
  columns: Column[];
  inputs: Subject[];
}

interface Column extends Linked {
  table: Table;
  kind?: undefined;
  type?: string;
  status: string;
  term?: string;
  piiClass?: string;
  piiHandling?: string;
  piiOrigin?: string;
  narrative?: string;
}

type Subject = Table | Column;

interface Edge {
  from: Subject;
  to: Subject;
  role: string;
  expression?: string;
  evidence: string;
  confidence: string;
  /** m if it masks, c if it counts, and s if a star brings it. */
  flags: string;
}

/** An edge, or a plain pair where a table is read whole. */
type Step = Edge | { from: Subject; to: Subject; role?: undefined };

interface SchemaChange {
  detected_at: string;
  change_type: string;
  connection_name: string | null;
  subject_id: string | null;
  changed_by: string | null;
}

interface FailedSync {
  ended_at: string;
  connection_name: string | null;
  reason: string | null;
}

interface Remark {
  id: string;
  action: "note" | "add" | "suppress";
  to_id: string;
  from_id: string | null;
  reason: string;
  author: string;
  created_at: string | null;
}

interface Summary {
  project: string;
  isLimited: boolean;
  syncedOn: string | null;
  costMonth: string | null;
  changes: SchemaChange[];
  failures: FailedSync[];
  remarks: Remark[];
}

/** Its lists of numbers hold positions in `strings`, or among the tables and then the columns. */
interface Payload extends Summary {
  tables: Omit<Table, "into" | "out" | "readers" | "gaps" | "columns" | "inputs">[];
  columns: number[];
  edgeEnds: number[];
  edges: number[];
  reads: number[];
  gaps: [number, string][];
  costs: [string, number, number | null][];
  strings: string[];
}

interface Graph extends Summary {
  tables: Table[];
  columns: Column[];
  nodes: Subject[];
  byId: Map<string, Subject>;
  costs: Map<string, { rows: number; spend: number | null }>;
}
