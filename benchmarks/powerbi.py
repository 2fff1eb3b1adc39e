"""The share of the fields used by Power BI reports that are traced to their source.

    python benchmarks/powerbi.py FOLDER [FOLDER ...]

Each folder is read as one source, with no warehouse, so a table's columns are never known.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.sync.ingest import read_source
from fivetran_lineage.settings.ingest import IngestSource

TRACED, GAP, SOURCELESS, STALE = "traced", "with a gap", "with no source column", "not in the model"


def outcomes(graph: Graph) -> list[tuple[str, str, str]]:
    """Each field of each report, its outcome and its gap. A gap anywhere upstream counts."""
    inputs, gaps = defaultdict(list), dict(graph.gaps)
    for edge in graph.edges:
        inputs[edge.to_id].append(edge.from_id)
    found = [(id, STALE, "") for id, reason in graph.gaps if "which its model lacks" in reason]
    for id, reader in graph.dependencies:
        if id not in graph.columns or graph.tables[reader].kind != Kind.EXPOSURE:
            continue
        reached = [id]
        for each in reached:
            reached += [other for other in dict.fromkeys(inputs[each]) if other not in reached]
        tables = [graph.tables[graph.columns[each].table_id] for each in reached]
        sources = [table.table_id for table in tables if table.kind != Kind.DATASET]
        reason = next((gaps[each] for each in reached + sources if each in gaps), "")
        found.append((id, GAP if reason else TRACED if sources else SOURCELESS, reason))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--fields", action="store_true", help="List those that are not traced.")
    options = parser.parse_args()
    total, reasons = Counter[str](), Counter[str]()
    for folder in options.folders:
        try:
            reading, faults = read_source(IngestSource(kind="powerbi", path=folder), Matcher())
        except InputError as error:
            print(f"{folder.name}: {error}")
            continue
        found = outcomes(reading.graph)
        counts = Counter(outcome for _, outcome, _ in found)
        counts["reports with no model"] = sum(
            reason.startswith("its model") and reading.graph.tables[id].kind == Kind.EXPOSURE
            for id, reason in reading.graph.gaps
            if id in reading.graph.tables
        )
        counts["files not read"] = len(faults)
        total += counts
        reasons.update(re.sub(r"(names|column) .*", r"\1 ...", why) for *_, why in found if why)
        print(f"{folder.name}: {dict(+counts)}")
        if options.fields:
            print(*faults, *(each for each in found if each[1] in (GAP, SOURCELESS)), sep="\n")
    print(f"\nIn all: {dict(total)}")
    print(f"Traced: {total[TRACED] / max(total[TRACED] + total[GAP], 1):.1%}")
    for reason, count in reasons.most_common(15):
        print(f"{count:6} {reason}")


if __name__ == "__main__":
    main()
