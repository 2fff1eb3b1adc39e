"""How many ordinary questions `lineage ask` answers right with no language model, and how fast."""

import argparse
import csv
import time
from collections import Counter
from pathlib import Path

from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.by_rules import CANNOT, WHICH, answer_by_rules
from fivetran_lineage.analysis.questions.conversation import Conversation
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.analysis.reading import Artifacts
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Dependency, Edge, Graph, Kind, Status, Table
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.web.site import snapshot_of_files

DATA = Path(__file__).with_name("data")
RIGHT, HELD_BACK, WRONG = "right", "asked or declined instead", "confident and wrong"


def verdict(tools: Tools, row: dict[str, str], answer: Answer) -> str:
    def ids(field: str) -> set[str]:
        return {tools.find(name) for name in row[field].split("|") if name}

    text, cited = answer.text, set(answer.citations)
    did = "decline" if text.startswith(CANNOT) else "ask" if text.startswith(WHICH) else "answer"
    is_right = (
        did == row["expect"]
        and ids("subject") <= {answer.subject}
        and ids("cites") <= cited
        and not ids("omits") & cited
        and all(each in text for each in row["says"].split("|"))
        and not (did == "decline" and cited)
    )
    return RIGHT if is_right else WRONG if did == "answer" else HELD_BACK


def measure(part: str, projects: dict[str, Tools], show_errors: bool) -> None:
    tally = Counter[str]()
    with (DATA / f"questions_{part}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            tools, turns = projects[row["project"]], list[Answer]()
            for question in filter(None, (row["before"], row["question"])):
                turns.append(answer_by_rules(tools, question, turns))
            tally[found := verdict(tools, row, turns[-1])] += 1
            if show_errors and found != RIGHT:
                print(f"{found}: {row['question']}\n{turns[-1].text}\n")
    print(f"{part}: " + ", ".join(f"{tally[each]} {each}" for each in (RIGHT, HELD_BACK, WRONG)))


def time_at_scale() -> None:
    """1,000 models of 50 columns, in chains of 10. Half of the names are in every model."""
    graph = Graph()
    for n in range(1_000):
        id, before = f"db.main.fct_topic_{n}", f"db.main.fct_topic_{n - 1}"
        graph.tables[id] = Table(id, Kind.MODEL, f"fct_topic_{n}", f"model.p.fct_topic_{n}")
        graph.dependencies += [Dependency(before, id)] * bool(n % 10)
        for c in range(50):
            name, old = (f"amount_{c}" if c < 25 else f"total_{m}_{c}" for m in (n, n - 1))
            graph.columns[f"{id}.{name}"] = Column(f"{id}.{name}", id, name, c, Status.TRACED)
            graph.edges += [Edge(f"{before}.{old}", f"{id}.{name}", "identity")] * bool(n % 10)
    tools = Tools(ProjectMetadata(LoadedView(Index(graph), {}, "duckdb"), {}))
    for question in (
        "where does fct_topic_19.amount_3 come from?",  # The first builds the indexes.
        "what breaks if I drop the amount 3 column of topic 500?",
        "where does amount_3 come from?",
        "where does total come from?",
        "where does totl_5_30 come from?",
        "what was the total amount for each topic in the last quarter, and is it going up?",
    ):
        start = time.process_time()
        answer_by_rules(tools, question, [])
        print(f"{time.process_time() - start:5.2f} s  {question}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--stripe", type=Path, help="dbt_stripe, synced with our exposures")
    parser.add_argument("--jira", type=Path, help="the folder of dbt_jira's manifest and catalog")
    parser.add_argument("--demo", type=Path, help="the folder that `lineage demo` made")
    parser.add_argument("--errors", action="store_true", help="print each answer that is not right")
    parser.add_argument("--speed", action="store_true", help="time answers at 50,000 columns")
    arguments = parser.parse_args()
    if arguments.speed:
        time_at_scale()
    elif not (
        arguments.demo and (arguments.jira if "blind" in arguments.parts else arguments.stripe)
    ):
        parser.error("Give --demo with --stripe, or with --jira for the blind part, or --speed.")
    else:
        paths = {"stripe": arguments.stripe, "demo": arguments.demo}
        loaded = {
            k: Conversation(find_project(p, None, None)).tools() for k, p in paths.items() if p
        }
        if jira := arguments.jira:
            files = Artifacts(
                read_manifest(jira / "manifest.json"), read_catalog(jira / "catalog.json"), None
            )
            loaded["jira"] = Tools(snapshot_of_files(files).metadata)
        for each in arguments.parts:
            measure(each, loaded, arguments.errors)
