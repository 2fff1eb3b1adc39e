"""Times each command, as a whole process, on a generated company.

    python -m benchmarks.scale FOLDER [--connections 500] [STEP ...]

Each connection has two tables of 50 columns, and there are two models for each connection. dbt
builds the package for real. The models are only written into its manifest and made as empty tables,
since dbt itself would take most of an hour over them.
"""

import argparse
import json
import os
import random
import shlex
import sys
from pathlib import Path

from benchmarks.large import COLUMNS, LAYERS, model
from benchmarks.measure import run
from tests.support.dbt_project import DbtProject
from tests.support.llm_server import LlmServer
from tests.support.platform import Platform

TABLES = ("people", "events")
SOURCE_COLUMNS = [*COLUMNS, "email"]
CATALOGS = "alation atlan collibra datahub horizon neo4j openlineage openmetadata unity"
#: The model that is edited before a step. Hundreds of others follow one of the first layer.
EDITED = {
    "run after a leaf changed": f"m_{LAYERS - 1}_0",
    "run after a first model changed": "m_0_0",
}
STEPS = {
    "sync": "sync",
    "describe": "describe",
    "run that sets the tags": "run",
    "unchanged run": "run",
    "run after a leaf changed": "run",
    "run after a first model changed": "run",
    "site": "site",
    "trace": "trace m_9_0.column_7",
    "trace --down": "trace source_0.people.column_7 --down",
    "impact": "impact source_0.people.column_7 --format json",
    "impact of a key": "impact source_0.people.id --change values --format json",
    **{
        f"plan {target}": f"publish {target} --dry-run --format json" for target in CATALOGS.split()
    },
    "approve": "review approve --all",
    "apply": "apply",
    "run after approvals": "run",
}


def generate(root: Path, connections: int) -> None:
    project, platform = DbtProject(root), Platform()
    output = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 2}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    names, statements = [f"source_{number}" for number in range(connections)], []
    definitions = ", ".join(f"{c} {'text' if c == 'email' else 'int'}" for c in SOURCE_COLUMNS)
    for name in names:
        connection = platform.connection(name, "salesforce")
        statements.append(f"create schema {name}")
        for table in TABLES:
            platform.table(connection, (name, table), (name, table), SOURCE_COLUMNS)
            statements.append(f"create table {name}.{table} ({definitions})")
    project.execute("begin", *statements, "commit")
    load(project, platform)
    read = names[: 2 * connections // LAYERS]
    sources = [{"name": name, "tables": [{"name": "people"}]} for name in read]
    project.write("models/sources.yml", {"sources": sources})
    os.chdir(root)
    dbt = Path(sys.executable).with_name("dbt")
    report("the package's models", dbt, "run")
    report("the package's tests", dbt, "test")
    add_models(project)


def load(project: DbtProject, platform: Platform) -> None:
    """From files, since DuckDB takes gigabytes to parse a million rows of VALUES."""
    inserts = []
    for table, rows in platform.rows.items():
        if rows[1:]:
            path = project.root / f"{table}.json"
            path.write_text("\n".join(json.dumps(row, default=str) for row in rows[1:]))
            inserts.append(f"insert into fivetran_metadata.{table} by name from '{path}'")
            del rows[1:]
    project.execute(*platform.statements(), *inserts)


def add_models(project: DbtProject) -> None:
    path, dice = project.root / "target" / "manifest.json", random.Random(1)
    manifest = json.loads(path.read_text())
    layer = [each for each in manifest["sources"].values() if each["package_name"] == "shop"]
    definitions, statements = ", ".join(f"{name} int" for name in COLUMNS), []
    for depth in range(LAYERS):
        layer = [model(f"m_{depth}_{n}", dice.sample(layer, 2), dice) for n in range(len(layer))]
        for node in layer:
            name = f"warehouse.main.{node['name']}"
            node |= {"database": "warehouse", "relation_name": name, "columns": {}}
            manifest["nodes"][node["unique_id"]] = node
            statements.append(f"create table {name} ({definitions})")
    project.execute("begin", *statements, "commit")
    path.write_text(json.dumps(manifest))


def edit_model(root: Path, name: str) -> None:
    """Changes one formula, and leaves nothing of ours in `target/`, as on a fresh runner."""
    path = root / "target" / "manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"][f"model.large.{name}"]
    for key in ("raw_code", "compiled_code"):
        node[key] = node[key].replace(" as column_7,", " + b.column_3 as column_7,")
    path.write_text(json.dumps(manifest))
    for cache in path.parent.glob("lineage_*"):
        cache.unlink()


def report(label: str, *command: str | Path) -> None:
    usage = run(command, watch_memory=True)
    print(
        f"| {label} | {usage.wall:.1f} s | {usage.cpu:.1f} s CPU | {usage.megabytes:,.0f} MB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="It is generated if it is not there.")
    parser.add_argument("steps", nargs="*", default=list(STEPS), metavar="STEP")
    parser.add_argument("--connections", type=int, default=500)
    options = parser.parse_intermixed_args()
    root = options.folder.resolve()
    if not root.exists():
        generate(root, options.connections)
    os.chdir(root)
    server, lineage = LlmServer(), Path(sys.executable).with_name("lineage")
    server.keeps_requests = False
    for step in options.steps:
        if step in EDITED:
            edit_model(root, EDITED[step])
        has_llm = STEPS[step] in ("describe", "run")
        os.environ.update(OPENAI_BASE_URL=f"{server.url}/v1", LINEAGE_MODEL="scripted" * has_llm)
        report(step, lineage, *shlex.split(STEPS[step]))


if __name__ == "__main__":
    main()
