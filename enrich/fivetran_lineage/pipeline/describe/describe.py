"""Drafts each text that is wanted and has no approval, a batch of tables at a time."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import CHOICES, Subject, TextKind
from fivetran_lineage.glossary.library import Library
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.llm.budget import estimate
from fivetran_lineage.llm.endpoint import Llm
from fivetran_lineage.llm.questions import NOT_ASKED
from fivetran_lineage.llm.replies import LlmOutcome, Progress, draft_with_llm, unanswered
from fivetran_lineage.pipeline.derive.priority import Priority
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.describe.batch import BatchLoader
from fivetran_lineage.pipeline.describe.drafter import Drafter
from fivetran_lineage.pipeline.describe.learning import Learner
from fivetran_lineage.store.coverage import record_coverage
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.hashes import DERIVED, INPUTS, LINEAGE, PII, code_version
from fivetran_lineage.store.history import History, last_move
from fivetran_lineage.store.projects import Projects, of_other_projects
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import INHERITED, RULES, Draft, Text
from fivetran_lineage.warehouses.base import Row

#: By project, the settings with which the model was last asked, and the last rename by then.
_ASKED = "asked"


@dataclass
class DescribeReport:
    #: The language model's name, or None if there is none.
    model: str | None
    drafted_by_llm: int = 0
    drafted_by_rules: int = 0
    #: Drafts that repeat what a person wrote upstream.
    drafted_from_docs: int = 0
    #: The columns that take their description from another.
    inheriting_columns: int = 0
    awaiting_review: int = 0
    #: New drafts that name something which the model was not told of.
    flagged: int = 0
    llm_requests: int = 0
    llm_tokens: int = 0
    over_budget: int = 0
    #: Each text that the model did not deliver, and why. Prose has a rule-based draft instead.
    failures: list[dict[str, str]] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


class Estimate(NamedTuple):
    model: str | None
    texts: int
    llm_requests: int
    input_tokens: int
    output_tokens: int


class Describer:
    """Takes the tables whose facts, decisions or settings have changed since they were drafted."""

    def __init__(
        self,
        store: Store,
        project: str,
        dialect: str,
        llm: Llm,
        library: Library,
        selected: Collection[str] | None = None,
        everything: bool = False,
    ) -> None:
        """`selected` holds the ids of dbt nodes. None selects all."""
        store.use_cache()
        self._store, self._llm, self._library = store, llm, library
        self._model = llm.endpoint.model if llm.endpoint else None
        self._step, self._project = f"describe {project}", project
        self._selected, self._everything = selected, everything or llm.retry_failed
        self._graph = StoredGraph(store)
        self._selection: set[str] | None = None
        self._learner, self._trusts_facts = Learner(self._graph, dialect), not everything
        self._due: dict[str, str] = {}

    def estimate(self) -> Estimate:
        self._begin(save=False)
        costs = [
            (len(each.questions), estimate(each))
            for _, drafter in self._drafters()
            for each in unanswered(self._store, self._llm, drafter.plan(self._examples))
        ]
        return Estimate(
            self._model,
            sum(texts for texts, _ in costs),
            len(costs),
            sum(cost.input for _, cost in costs),
            sum(cost.output for _, cost in costs),
        )

    def describe(self, progress: Progress) -> DescribeReport:
        self._begin(save=True)
        report, warned = DescribeReport(self._model), len(self._library.warnings)
        left, has_chosen, has_changed_coverage = set[str](), False, False
        for table_ids, drafter in self._drafters():
            outcome = LlmOutcome[Subject]()
            if (endpoint := self._llm.endpoint) and not report.error:
                llm, plan = self._with_budget_left(report), drafter.plan(self._examples)
                outcome = draft_with_llm(self._store, llm, endpoint, plan, progress)
            unfinished = {id for (id, _, _), reply in outcome.replies.items() if reply.problem}
            has_failed = report.error or outcome.error or len(self._library.warnings) > warned
            done = set() if has_failed else set(table_ids) - self._graph.table_ids_of(unfinished)
            with self._store.writing():
                new = drafter.save(outcome)
                self._mark(table_ids, done)
            _add(report, new, outcome)
            left.update(set(table_ids) - done)
            has_chosen |= any(draft.kind in CHOICES for draft in new)
            has_changed_coverage |= drafter.has_changed_coverage
        if self._model and self._selection is None:
            self._mark_asked()
        if has_chosen:
            self._mark_what_follows(left)
        if has_changed_coverage:
            record_coverage(self._store)
        report.inheriting_columns, report.awaiting_review = self._counts()
        report.warnings = [*self._library.warnings, *self._lost_terms()]
        return report

    def _begin(self, save: bool) -> None:
        def find() -> dict[str, str]:
            self._learner.update(not self._trusts_facts, save)
            return self._find_due()

        self._due = self._graph.of_one_sync(find)

    def _find_due(self) -> dict[str, str]:
        """By the id of each table to look at, a hash of all that its drafts depend on."""
        graph, hashes = self._graph, self._graph.hashes
        if self._selected is not None:
            self._selection = self._select()
            return dict.fromkeys(graph.table_ids_of(self._selection), "")
        settings, rejected = digest(code_version(), self._settings), self._rejections()
        # A prompt has a model's SQL with its comments, which no other hash covers.
        nodes = Projects(self._store, self._project).own() if self._model else {}
        wanted = {}
        for id in hashes[DERIVED].keys() - of_other_projects(self._store, self._project):
            own = (hashes[step].get(id) for step in (INPUTS, DERIVED, PII))
            inputs = map(hashes[DERIVED].get, graph.inputs.get(id, ()))
            # An exposure tells what the table feeds. New facts remove the table's hash.
            readers = (hashes[LINEAGE].get(r) for r in graph.readers.get(id, ()) if "://" in r)
            sql = nodes[id].input_hash if id in nodes else None
            wanted[id] = digest(settings, rejected.get(id), sql, *own, *inputs, *readers)
        due = wanted if self._everything else hashes.differing(self._step, wanted)
        return {id: wanted[id] for id in due}

    @cached_property
    def _settings(self) -> str:
        llm, embedder = self._llm, read_variable("LINEAGE_EMBEDDING_MODEL")
        about = (self._model, embedder, llm.prompts, llm.settings.hide_names)
        return digest(json.dumps((*about, self._library.contents()), default=str))

    @cached_property
    def _last_move(self) -> datetime | None:
        return last_move(self._store) if self._model else None

    def _new_move(self) -> datetime | None:
        """The last rename, if it came after the last run and the settings are that run's."""
        settings, _, seen = self._graph.hashes[_ASKED].get(self._project, "").partition(" ")
        is_new = self._last_move and seen != str(self._last_move)
        return self._last_move if is_new and settings == self._settings else None

    def _mark_asked(self) -> None:
        hashes = self._graph.hashes
        if hashes.update(_ASKED, {self._project: f"{self._settings} {self._last_move}"}):
            with self._store.writing():
                hashes.save()

    def _rejections(self) -> dict[str, int]:
        """By table, how many drafts were rejected. Each needs another in its place."""
        rejected = (
            f"select description_id from {self._store.name('reviews')} where decision = 'reject'"
        )
        history = History.where(self._store, f"description_id in ({rejected})")
        ids = (self._graph.table_ids_of([draft.subject_id]) for draft in history.drafts.values())
        return Counter(id for each in ids for id in each)

    def _select(self) -> set[str]:
        """The selected tables and their columns, and the columns upstream that those repeat."""
        tables = self._graph.outline.tables
        ids = [id for id, table in tables.items() if table.node_id in (self._selected or ())]
        lineage = self._graph.lineage(ids)
        sources = ((each.text_source, each.term_source) for each in lineage.values())
        return {*lineage, *(id for pair in sources for id in pair if id)}

    def _drafters(self) -> Iterator[tuple[list[str], Drafter]]:
        ids = sorted(self._due)
        if self._model and sum(1 for _ in self._graph.batches(ids)) > 1:  # A budget may end first.
            ranked = sorted(self._store.read("priorities", Priority), key=Priority.sort_key)
            first = (id for each in ranked for id in self._graph.table_ids_of([each.subject_id]))
            ids = [id for id in dict.fromkeys([*first, *ids]) if id in self._due]
        for table_ids in list(self._graph.batches(ids)):
            yield table_ids, self._graph.of_one_sync(partial(self._drafter, table_ids))

    def _drafter(self, table_ids: list[str]) -> Drafter:
        loader = BatchLoader(self._graph, self._learner, self._selection, bool(self._library.terms))
        return Drafter(
            self._graph, loader.load(table_ids), self._llm, self._library, self._new_move()
        )

    def _mark(self, table_ids: list[str], done: set[str]) -> None:
        if self._selection is None:
            hashes = self._graph.hashes
            hashes.update(
                self._step, {id: self._due[id] if id in done else None for id in table_ids}
            )
            hashes.save()

    def _mark_what_follows(self, unfinished: set[str]) -> None:
        """A drafted term or edge changes what is derived, and that calls for no further draft."""
        with self._store.writing():
            if last_sync(self._store) == self._graph.sync:
                self._graph = StoredGraph(self._store)
                self._due = self._find_due()
                self._mark(list(self._due), self._due.keys() - unfinished)

    def _with_budget_left(self, report: DescribeReport) -> Llm:
        settings = self._llm.settings
        used = {"max_requests": report.llm_requests, "max_tokens": report.llm_tokens}
        limits = {name: getattr(settings, name) for name in used}
        left = {name: max(n - used[name], 0) for name, n in limits.items() if n is not None}
        return self._llm._replace(settings=settings.model_copy(update=left))

    @cached_property
    def _examples(self) -> History:
        """The decisions in which a steward gave words of their own."""
        reviews = self._store.name("reviews")
        worded = (
            f"select description_id from {reviews} where coalesce(edited_text, note) is not null"
        )
        return History.where(self._store, f"description_id in ({worded})")

    def _counts(self) -> Row:
        store = self._store
        inheritors = (
            f"select count(*) from {store.name('inherited_texts')} where kind = '{TextKind.COLUMN}'"
        )
        awaiting = f"select count(*) from {store.name('lineage__review_queue')}"
        return store.query(f"select ({inheritors}), ({awaiting})")[0]

    def _lost_terms(self) -> Iterator[str]:
        names = {term.name.casefold() for term in self._library.terms}
        where = f"kind = '{TextKind.GLOSSARY_TERM}' and status in ('approved', 'stale')"
        own = f"{where} and inherited_from is null"
        for text in sorted(self._store.read("lineage__descriptions", Text, own) if names else ()):
            if text.text.casefold() not in names:
                yield (
                    f"{text.subject_id} is linked to '{text.text}', which is not in the glossary. "
                    f"Edit or reject {text.description_id}."
                )


def _add(report: DescribeReport, new: list[Draft], outcome: LlmOutcome[Subject]) -> None:
    authors = Counter(draft.author for draft in new)
    report.drafted_by_llm += authors[f"llm:{report.model}"]
    report.drafted_by_rules += authors[RULES]
    report.drafted_from_docs += authors[INHERITED]
    report.flagged += sum(bool(draft.flag) for draft in new)
    report.llm_requests += outcome.requests
    report.llm_tokens += outcome.tokens
    report.over_budget += outcome.over_budget
    report.invented += outcome.invented
    report.error = report.error or outcome.error
    report.failures += [
        {"subject_id": subject.subject_id, "kind": subject.kind, "reason": reply.problem}
        for subject, reply in outcome.replies.items()
        if reply.problem and reply.problem != NOT_ASKED
    ]
