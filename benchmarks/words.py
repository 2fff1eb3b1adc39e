"""Strips a dbt project's docs, drafts them, and scores the drafts against its authors' text.

    python -m benchmarks.words FOLDER [FOLDER ...] [--sample COLUMNS] [--show]

Each folder holds manifest.json and catalog.json. If the environment names a language model, as for
`lineage describe`, that drafts too. Each runs with and without the facts from SQL and tests.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.analysis.texts.facts import FactFinder
from fivetran_lineage.analysis.texts.knowledge import Knowledge, learn_all
from fivetran_lineage.analysis.texts.narratives import narratives
from fivetran_lineage.analysis.texts.rule_drafts import draft_by_rule
from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.claims import claims_of
from fivetran_lineage.dbt.reader import read_project
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.roles import VALUE_ROLES
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.llm.batches import Asker, Result
from fivetran_lineage.llm.budget import Budget
from fivetran_lineage.llm.client import Client
from fivetran_lineage.llm.endpoint import Endpoint, Llm, chosen_llm
from fivetran_lineage.llm.grounding import Grounding
from fivetran_lineage.llm.requests import Requester
from fivetran_lineage.pii import find_pii
from fivetran_lineage.pipeline.derive.tables import derive_all
from fivetran_lineage.pipeline.describe.batching import TextRequest, plan_batches
from fivetran_lineage.pipeline.describe.suggested_edges import likely_inputs
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store.history import History
from fivetran_lineage.store.texts import RULES, Suggestion, new_draft

CHECKS = ("values", "key targets", "units", "formulas")
_PER_TABLE = 6
_QUOTED = re.compile(r"""(?<!\w)['"`]([\w -]{1,40})['"`](?!\w)""")
_LISTED = re.compile(
    r"(?:one of|either|values (?:are|include)):? ((?:\w+, )+(?:or |and )?\w+)", re.I
)
#: As in "the ID of the order's customer", which points to a customer.
_POINTS = re.compile(
    r"(?:\b(?:id|identifier) (?:of|for)|foreign key (?:to|of|referencing)(?: the id of)?)"
    r" (?:the |an? )?(?:[\w` ]+'s )?(.*)",
    re.I,
)
_UNITS = re.compile(r"(?<!business )\b(millisecond|second|minute|hour|day|cent|dollar)s\b", re.I)
#: For each operation, how an author begins to tell of it, and how a draft may.
_OPERATIONS = {
    "average": (r"average|avg|mean", r"average|avg|mean"),
    "count": (r"(total )?(number|count) of", r"count|counts|number of|then 1|datediff"),
    "sum": (r"sum of|total", r"sum|total"),
    "earliest": (r"first|earliest|minimum|shortest", r"min|first|first_value|earliest|minimum"),
    "latest": (r"last|latest|most recent|maximum|longest", r"max|last|latest|most recent|maximum"),
}
_OPPOSITES = {"earliest": "latest", "latest": "earliest", "average": "sum", "sum": "average"}


class Fact(NamedTuple):
    check: str
    #: A value, a table's name, a unit or an operation.
    value: str


def facts_in(text: str, name: str, is_computed: bool, tables: Collection[str]) -> list[Fact]:
    """What an author's text says that can be checked. A unit in the name is no credit to anyone."""
    values = _QUOTED.findall(text)
    for listed in _LISTED.findall(text):
        values += re.split(r", (?:or |and )?", listed)
    values = [
        v.lower() for v in dict.fromkeys(values) if v.lower() not in ("true", "false", "null")
    ]
    facts = [Fact("values", value) for value in values if len(values) > 1 and value not in tables]
    if name != "id" and not is_computed and (pointing := _POINTS.search(text)):
        named = (each for each in _tables_in(pointing[1], tables) if _begins(pointing[1], each))
        facts += [Fact("key targets", each) for each in list(named)[:1]]
    units = dict.fromkeys(unit.lower() for unit in _UNITS.findall(text))
    facts += [Fact("units", unit) for unit in units if len(units) == 1 and unit not in name]
    opening = r"(the |an? )?((date|time|timestamp) of (the )?)?"
    told = (
        op for op, (says, _) in _OPERATIONS.items() if re.match(rf"(?i){opening}({says})\b", text)
    )
    return facts + [Fact("formulas", op) for op in list(told)[:1] if is_computed]


def judge(fact: Fact, draft: str, name: str, tables: Collection[str]) -> str:
    """ "stated", "contradicted" or "missing". Repeating the column's name states nothing."""
    text = re.sub(rf"(?<![\w.]){name.replace('_', '[_ ]')}\b", " ", draft.lower())

    def has(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", text))

    # The first in a descending order is the last.
    text = re.sub(r"first_value(?=.* desc\b)", "last", text)
    if fact.check == "values":
        is_stated, is_denied = has(re.escape(fact.value)), has("allowed values are|one of")
    elif fact.check == "key targets":
        is_stated = fact.value in _tables_in(text, tables)
        is_denied = any(
            _tables_in(rest, tables) for rest in re.findall("(?:refers|it) to (.*)", text)
        )
    elif fact.check == "units":
        is_stated, is_denied = (
            has(f"{fact.value}s?"),
            bool(re.search(rf"in {_UNITS.pattern}", text)),
        )
    else:
        is_stated, opposite = has(_OPERATIONS[fact.value][1]), _OPPOSITES.get(fact.value)
        is_stated |= fact.value == "average" and "/" in text
        is_denied = bool(opposite and has(_OPERATIONS[opposite][1]))
    return "stated" if is_stated else "contradicted" if is_denied else "missing"


def _tables_in(text: str, tables: Collection[str]) -> list[str]:
    """The first in the text comes first, and of those the longest."""
    words = f" {_words(text)} "
    found = ((re.search(rf" {name.replace('_', ' ')}s? ", words), name) for name in tables)
    return [name for *_, name in sorted((at.start(), -len(n), n) for at, n in found if at)]


def _begins(text: str, table: str) -> bool:
    return bool(re.match(rf"{table.replace('_', ' ')}s?\b", _words(text)))


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))


class Project:
    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder / "manifest.json")
        graph, sql = read_project(manifest, read_catalog(folder / "catalog.json"))
        authors = {id: c.description for id, c in graph.columns.items() if c.description}
        graph.columns = {id: c._replace(description=None) for id, c in graph.columns.items()}
        graph.tables = {id: t._replace(description=None) for id, t in graph.tables.items()}
        deriver = derive_all(graph, History())
        self.index = index = Index(graph)
        pii, hashes = find_pii(index), {id: each[0] for id, each in deriver.lineage.items()}
        self.subjects = [subject for id in sorted(graph.tables) for subject in deriver.subjects(id)]
        self.subjects += narratives(index, pii, hashes, History())[0]
        self.columns = [id for id in graph.columns if is_ours_to_describe(index.table_of(id))]
        claims = (claim for node in manifest.nodes.values() for claim in claims_of(manifest, node))
        ids = [id for id in graph.tables if "://" not in id]
        known = learn_all(index, ids, sql, claims, pii, manifest.dialect)
        origins = {id: self._origins(id) for id, _, _ in self.subjects if id in graph.columns}
        self.finders = {
            "without": FactFinder(index, origins, pii, sql, {}, Knowledge({}, {})),
            "with": FactFinder(index, origins, pii, sql, {}, known),
        }
        sources = (t for t in graph.tables.values() if t.kind in (Kind.SOURCE, Kind.SEED))
        names = (each.name.lower() for each in (*sources, *manifest.users_nodes("source")))
        self.tables = {name.removesuffix("_data").removesuffix("s") for name in names}
        #: By the column that is drafted, what the authors say of it or of any of its copies.
        self.expected: dict[str, dict[Fact, str]] = {}
        for id, text in sorted(authors.items()):
            if (head := deriver.lineage[id].text_source) in graph.columns and head:
                about = (self.name(head), bool(index.edges_into(head)), self.tables)
                for fact in facts_in(text, *about):
                    self.expected.setdefault(head, {}).setdefault(fact, text)

    def name(self, id: str) -> str:
        return self.index.graph.columns[id].name.lower()

    def queue(self) -> Counter[str]:
        """By kind, the decisions that rules alone ask for. Twins are one."""
        texts = ((s, draft_by_rule(self.finders["with"], s)) for s in self.subjects)
        drafts = [
            new_draft(Suggestion(*subject, text, RULES), 1) for subject, text in texts if text
        ]
        kinds = Counter({d.twin_key or d.description_id: d.kind for d in drafts}.values())
        gaps = (c for c in self.index.graph.columns.values() if c.status == Status.GAP)
        kinds[TextKind.EDGE] = sum(len(likely_inputs(self.index, gap)) == 1 for gap in gaps)
        return kinds

    def checkable(self, sample: int | None) -> list[Subject]:
        """A sample takes several columns of each table, since a request is for one table."""
        found = [s for s in self.subjects if s.kind == TextKind.COLUMN and s[0] in self.expected]
        if not sample:
            return found
        dice = random.Random(1)
        tables = list(grouped(found, lambda s: self.index.table_id_of(s[0])).values())
        tables = [each for each in tables if len(each) >= _PER_TABLE // 2]
        dice.shuffle(tables)
        return [s for t in tables for s in dice.sample(t, min(len(t), _PER_TABLE))][:sample]

    def _origins(self, id: str) -> list[str]:
        def inputs(each: str) -> Iterator[str]:
            return (e.from_id for e in self.index.edges_into(each) if e.role in VALUE_ROLES)

        columns = self.index.graph.columns
        return sorted(each for each in walk([id], inputs) if columns[each].status == Status.ORIGIN)


Drafter = Callable[[FactFinder, Sequence[Subject]], Mapping[Subject, str | None]]


def by_rules(finder: FactFinder, subjects: Sequence[Subject]) -> dict[Subject, str | None]:
    return {subject: draft_by_rule(finder, subject) for subject in subjects}


def by_model(llm: Llm, endpoint: Endpoint) -> Drafter:
    def draft(finder: FactFinder, subjects: Sequence[Subject]) -> dict[Subject, str | None]:
        graph, requests = finder.index.graph, [TextRequest(subject, {}) for subject in subjects]
        plan = plan_batches(endpoint.model, llm.prompts, finder, History(), History(), requests)
        names = ((each.name for each in part.values()) for part in (graph.tables, graph.columns))
        requester = Requester(Client(endpoint, llm.settings), Budget(None, None), None)
        asker, results = Asker(requester, llm.settings, Grounding(*names)), list[Result]()
        parts = (part for batch in plan.batches for part in batch.split(llm.settings.batch_size))
        asker.ask_all(parts, results.extend)
        if asker.error:
            raise SystemExit(asker.error)
        texts = {a.question.input_hash: a.text for result in results for a in result.answers}
        return {subject: texts[input_hash] for subject, input_hash in plan.hashes.items()}

    return draft


def score(project: Project, drafts: Mapping[Subject, str | None], show: bool) -> Counter[str]:
    counts = Counter[str]()
    for (id, _, _), draft in drafts.items():
        for fact, text in project.expected[id].items():
            verdict = judge(fact, draft or "", project.name(id), project.tables)
            counts.update([fact.check, f"{verdict} {fact.check}", verdict])
            if show:
                print(f"{verdict} {fact.check}: {fact.value}, of {id}\n  {text}\n  {draft}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--sample", type=int, help="score so many columns of each project")
    parser.add_argument("--show", action="store_true", help="print each verdict with its texts")
    options = parser.parse_args()
    llm = chosen_llm(LlmSettings(concurrency=1, timeout_seconds=1_800), Path())
    drafters: dict[str, Drafter] = {"rules": by_rules}
    if llm.endpoint:
        drafters[llm.endpoint.model] = by_model(llm, llm.endpoint)
    scores: dict[tuple[str, str], Counter[str]] = {}
    print(
        "| Project | Columns | Queue items | Columns an item | Items by kind |\n" + "|---" * 5 + "|"
    )
    for folder in options.folders:
        project = Project(folder)
        queue, columns = project.queue(), len(project.columns)
        kinds = ", ".join(f"{n} {kind}" for kind, n in queue.most_common() if n)
        each = columns / max(queue.total(), 1)
        print(
            f"| {folder.name} | {columns:,} | {queue.total()} | {each:.1f} | {kinds} |", flush=True
        )
        for name, drafter in drafters.items():
            for facts, finder in project.finders.items():
                drafts = drafter(finder, project.checkable(options.sample))
                scores.setdefault((name, facts), Counter()).update(
                    score(project, drafts, options.show)
                )
    print(f"\n| Drafter | Facts | {' | '.join(CHECKS)} | contradictions |\n" + "|---" * 7 + "|")
    for (name, facts), counts in scores.items():
        cells = (f"{counts[f'stated {check}']} of {counts[check]}" for check in CHECKS)
        print(f"| {name} | {facts} | {' | '.join(cells)} | {counts['contradicted']} |")


if __name__ == "__main__":
    main()
