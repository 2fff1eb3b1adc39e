"""Measures how often a column finds its glossary term, and how long 50,000 columns take.

With LINEAGE_EMBEDDING_MODEL set, give --project-dir: a built project, whose store holds the cache.
"""

import argparse
import csv
import random
import time
from pathlib import Path

from fivetran_lineage.glossary.library import Library, Query, Term, open_library
from fivetran_lineage.glossary.term_files import read_terms
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.settings.glossary import GlossarySettings
from fivetran_lineage.workspace.workspace import Workspace

DATA = Path(__file__).resolve().parent / "data"
TERMS = DATA / "glossary_terms.csv"
HEADER = ("Match", "Part", "Top-1", "Top-5", "Sure: right", "Sure: share", "No term: none offered")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project-dir", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the tuning part's, and stop")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        return speed()
    report = print_misses if options.misses else print_rows
    print(f"| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}")
    report("Words", Library(read_terms([TERMS], [])))
    if options.project_dir:
        with Workspace(find_project(options.project_dir)) as workspace:
            settings = GlossarySettings(files=(TERMS,))
            library = open_library(settings, options.project_dir, workspace.store)
            report("Words and embeddings", library)
            if library.warnings:
                raise SystemExit("\n".join(library.warnings))
    return None


def labelled(part: str) -> dict[Query, str]:
    with (DATA / f"glossary_{part}.csv").open(newline="") as file:
        return {Query(row["column"], row["table"]): row["term"] for row in csv.DictReader(file)}


def counts(library: Library, part: str) -> list[tuple[int, int]]:
    """Each figure of the table, as hits and tries."""
    labels = labelled(part)
    results = list(zip(labels.values(), library.candidates(list(labels)), strict=True))
    ranked = [(term, [each.term.name for each in found]) for term, found in results if term]
    sure = [found[0].term.name == term for term, found in results if found and found[0].is_sure]
    without = [found for term, found in results if not term]
    return [
        (sum(term in names[:1] for term, names in ranked), len(ranked)),
        (sum(term in names for term, names in ranked), len(ranked)),
        (sum(sure), len(sure)),
        (sum(sure), len(ranked)),
        (without.count([]), len(without)),
    ]


def print_rows(match: str, library: Library) -> None:
    for part in ("tuning", "held_out"):
        cells = (f"{hits / tries:.2f} ({hits}/{tries})" for hits, tries in counts(library, part))
        print(f"| {match} | {part.replace('_', ' ')} | {' | '.join(cells)} |")


def print_misses(match: str, library: Library) -> None:
    labels = labelled("tuning")
    print(match, counts(library, "tuning"))
    for (query, term), found in zip(labels.items(), library.candidates(list(labels)), strict=True):
        if term != (found[0].term.name if found else ""):
            offered = [f"{each.term.name} {each.score}{'!' * each.is_sure}" for each in found]
            print(f"{query.table}.{query.name} = {term or '-'}: {', '.join(offered)}")


def speed() -> None:
    """Every column is distinct, and all share the glossary's few hundred words."""
    chance = random.Random(0)
    real = read_terms([TERMS], [])
    words = sorted({word for term in real for word in term.name.split()})
    terms: dict[str, Term] = {}
    while len(terms) < 5_000:
        model = chance.choice(real)
        name = f"{chance.choice(words)} {model.name}"
        terms[name] = Term(name, model.definition)
    columns = [*labelled("tuning"), *labelled("held_out")]
    queries = [
        Query(f"{chance.choice(words).lower()}_{name}", f"{table}_{number // 50}")
        for number, (name, table, _) in enumerate(chance.choices(columns, k=50_000))
    ]
    started = time.process_time()
    Library(list(terms.values())).candidates(queries)
    print(f"50,000 columns, 5,000 terms: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    main()
