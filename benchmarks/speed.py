"""Times `lineage edges` beside dbt-colibri, dlin and the floor, and prints Markdown tables."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fivetran_lineage.dbt.reader import read_artifacts
from fivetran_lineage.graph.model import Status
from measure import Command, Usage, artifacts, lineage_edges, printed, run

TIMES = (
    "Project | Models | colibri | dlin | Floor | Cold | Warm | "
    "colibri / cold | dlin / cold | Cold / floor | colibri / warm"
)
COVERAGE = "Project | Columns | colibri | dlin | Ours"

#: A model's `unique_id`, and the name of one of its columns.
Named = tuple[str, str]


class Result(NamedTuple):
    project: str
    models: int
    usages: dict[str, list[Usage]]
    coverage: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, help="has a folder of artifacts for each project")
    parser.add_argument("colibri", type=Path, help="the colibri command")
    parser.add_argument("dlin", type=Path, help="the dlin command")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--min-models", type=int, default=100)
    options = parser.parse_args()
    results = []
    for folder in sorted(options.projects.iterdir()):
        models = _models(_read(folder / "manifest.json"))
        if len(models) >= options.min_models:
            with tempfile.TemporaryDirectory() as scratch:
                copy = shutil.copytree(folder, Path(scratch, "project"))
                commands = _commands(copy, models, options.colibri, options.dlin)
                usages = _race(copy, commands, options.runs)
                coverage = _coverage(copy, models, commands["dlin"])
            results.append(Result(folder.name, len(models), usages, coverage))
    for clock in ("wall", "cpu"):
        _print_table(f"Seconds, {clock}", TIMES, (_times(result, clock) for result in results))
    _print_table("Columns with an answer", COVERAGE, ([r.project, *r.coverage] for r in results))


def _commands(
    folder: Path, models: list[dict[str, Any]], colibri: Path, dlin: Path
) -> dict[str, Command]:
    manifest = folder / "manifest.json"
    light = ["--light", "--disable-telemetry", "--output-dir", str(folder / "site")]
    names = [model["name"] for model in models]
    return {
        "colibri": [colibri, "generate", *artifacts(folder), *light],
        "dlin": [dlin, "column", "upstream", "--no-cache", "--manifest-path", manifest, *names],
        "floor": [sys.executable, Path(__file__).with_name("floor.py"), manifest],
        "cold": lineage_edges(folder, "--no-cache"),
        "warm": lineage_edges(folder),
    }


def _race(folder: Path, commands: dict[str, Command], runs: int) -> dict[str, list[Usage]]:
    """The contenders take turns, so that a busy spell costs each of them alike."""
    usages: dict[str, list[Usage]] = {name: [] for name in commands}
    for number in range(runs + 1):
        _change_one_model(folder / "manifest.json", number)
        for name, command in commands.items():
            # dlin prints all that it traced, and exits with 1 if some column was not found.
            usages[name].append(run(command, codes=(0, 1) if name == "dlin" else (0,)))
    # The first round fills the caches: the disk's, Python's and ours.
    return {name: each[1:] for name, each in usages.items()}


def _times(result: Result, clock: str) -> list[str]:
    best = [min(getattr(usage, clock) for usage in each) for each in result.usages.values()]
    colibri, dlin, floor, cold, warm = best
    ratios = (colibri / cold, dlin / cold, cold / floor, colibri / warm)
    figures = [*(f"{time:.2f}" for time in best), *(f"{ratio:.1f}" for ratio in ratios)]
    return [result.project, str(result.models), *figures]


def _coverage(folder: Path, models: list[dict[str, Any]], dlin: Command) -> list[str]:
    """The number of the catalog's model columns, and the share that each says it has traced."""
    built = _read(folder / "catalog.json")["nodes"]
    ids = built.keys() & {model["unique_id"] for model in models}
    wanted = _lowered((id, name) for id in ids for name in built[id]["columns"])
    answers = (_by_colibri(folder), _by_dlin(dlin, models), _by_us(folder))
    shares = (len(wanted & _lowered(each)) / len(wanted) for each in answers)
    return [f"{len(wanted):,}", *(f"{share:.1%}" for share in shares)]


def _by_colibri(folder: Path) -> Iterator[Named]:
    for id, node in _read(folder / "site" / "colibri-manifest.json")["nodes"].items():
        yield from ((id, name) for name, column in node["columns"].items() if column["hasLineage"])


def _by_dlin(command: Command, models: list[dict[str, Any]]) -> Iterator[Named]:
    ids = {model["name"]: model["unique_id"] for model in models}
    for model in json.loads(printed(command)):
        yield from ((ids[model["model"]], column["column"]) for column in model["columns"])


def _by_us(folder: Path) -> Iterator[Named]:
    graph = read_artifacts(folder / "manifest.json", folder / "catalog.json", use_cache=False)
    for column in graph.columns.values():
        if column.status in (Status.TRACED, Status.CONSTANT):
            yield graph.tables[column.table_id].node_id or "", column.name


def _lowered(columns: Iterable[Named]) -> set[Named]:
    return {(id, name.lower()) for id, name in columns}


def _print_table(title: str, headings: str, rows: Iterable[list[str]]) -> None:
    print(f"\n{title}:\n\n| {headings} |\n|{'---|' * (headings.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _change_one_model(path: Path, number: int) -> None:
    """Edits the model of median length."""
    manifest = _read(path)
    key = "compiled_code" if "compiled_code" in _models(manifest)[0] else "compiled_sql"
    models = sorted(_models(manifest), key=lambda model: len(model[key]))
    models[len(models) // 2][key] += f"\n-- {number}"
    path.write_text(json.dumps(manifest))


def _models(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]


if __name__ == "__main__":
    main()
