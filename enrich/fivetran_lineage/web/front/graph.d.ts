// The graph as the page holds it. web/snapshot.py packs it, and data.js unpacks it.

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
  /** What `ref` or `source` calls it, if that is not its name. */
  dbtName?: string;
  /** True for a dashboard whose tool says which columns it uses. */
  namesColumns?: boolean;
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
  /** m if it masks, and p if personal data can be read through it. */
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

/** What a page from a file has in place of a server. */
interface Answers {
  /** By a state's number, its effect and whether what is in it needs an edit. */
  states: Record<number, [string, boolean]>;
  /** By a table's id, JSON in gzip and Base64. */
  tables: Record<string, string>;
}

interface Summary {
  version?: string;
  answers: Answers | null;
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
