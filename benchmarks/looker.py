"""Times `lineage ingest looker` on a made-up project, or counts what it traces in real ones.

python benchmarks/looker.py [--views 5000]
python benchmarks/looker.py PROJECT...
"""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Status
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.pipeline.sync.ingest import read_source
from fivetran_lineage.settings.ingest import IngestSource
from measure import run

PLAIN = """  dimension: c{c}_{n} {{
    description: "Column {c} of table {n}"
    type: string
    sql: ${{TABLE}}.c{c}_{n} ;;
  }}
"""
VIEW = """view: v{n} {{
  {table}
  dimension: id {{ primary_key: yes type: number sql: ${{TABLE}}.id ;; }}
{plain}  dimension: size {{ sql: case when ${{c0_{n}}} > {n} then 'big' else ${{c1_{n}}} end ;; }}
  dimension_group: created {{ type: time timeframes: [raw, date, month] sql: ${{TABLE}}.made ;; }}
  measure: count {{ type: count }}
  measure: total {{ type: sum sql: ${{c2_{n}}} ;; filters: [size: "big"] }}
  measure: mean {{ type: number sql: ${{total}} / nullif(${{count}}, {n}) ;; }}
}}
"""
DERIVED = """derived_table: {{ sql:
    select a.id, b.made, {columns} from db.s.t{n} a join db.s.events b on a.id = b.id
    where {{% condition size %}} a.kind {{% endcondition %}} ;; }}"""
JOIN = "  join: v{n} {{ sql_on: ${{v{base}.id}} = ${{v{n}.id}} ;; }}\n"
DASHBOARD = """- dashboard: d{n}
  elements:
  - {{name: e, model: m{model}, explore: v{n}, fields: [v{n}.size, v{next}.total]}}
"""


def write_project(folder: Path, views: int) -> None:
    """Each view has 18 fields, and one in ten is derived. Every model includes every view."""
    models = ['connection: "wh"\ninclude: "/views/*.view"\n'] * 10
    (folder / "views").mkdir()
    for n in range(views):
        derived = DERIVED.format(n=n, columns=", ".join(f"a.c{c}_{n}" for c in range(10)))
        table = f"sql_table_name: db.s.t{n} ;;" if n % 10 else derived
        plain = "".join(PLAIN.format(c=c, n=n) for c in range(10))
        (folder / f"views/v{n}.view.lkml").write_text(VIEW.format(n=n, table=table, plain=plain))
    for n in range(0, views - 4, 5):
        model = n // 5 % len(models)
        joins = "".join(JOIN.format(n=n + step, base=n) for step in range(1, 5))
        models[model] += f"explore: v{n} {{\n{joins}}}\n"
        dashboard = DASHBOARD.format(n=n, next=n + 1, model=model)
        (folder / f"d{n}.dashboard.lookml").write_text(dashboard)
    for n, text in enumerate(models):
        (folder / f"m{n}.model.lkml").write_text(text)


def count(project: Path) -> None:
    """A field is whole if neither it nor any column that it is made from is a gap."""
    reading, faults = read_source(IngestSource(kind="looker", path=project), Matcher())
    graph = reading.graph
    edges = grouped(graph.edges, lambda edge: edge.from_id)
    waiting = [id for id, column in graph.columns.items() if column.status == Status.GAP]
    spoilt = set()
    while waiting:
        if (id := waiting.pop()) not in spoilt:
            spoilt.add(id)
            waiting += (edge.to_id for edge in edges.get(id, ()))
    fields = {id for id in graph.columns if id.split("/")[3:4] == ["views"]}
    whole = len(fields - spoilt)
    print(f"{project.name}: {whole:,} of {len(fields):,} ({whole / len(fields):.1%})", *faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--views", type=int, default=5000)
    options = parser.parse_args()
    for project in options.projects:
        count(project)
    if not options.projects:
        lineage = Path(sys.executable).with_name("lineage")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_project(Path(folder), options.views)
            command = ["ingest", "looker", folder, "--dry-run", "--format", "json"]
            wall, cpu, megabytes = run([lineage, *command], watch_memory=True)
        print(f"{options.views:,} views: {wall:.0f} s, {cpu:.0f} s of CPU, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
