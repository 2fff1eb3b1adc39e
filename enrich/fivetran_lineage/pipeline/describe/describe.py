"""Drafts each text that is wanted and has no approval."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from fivetran_lineage.glossary.library import Library
from fivetran_lineage.graph.index import Index
from fivetran_lineage.llm.budget import estimate
from fivetran_lineage.llm.questions import NOT_ASKED
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pipeline.derived import save_derived
from fivetran_lineage.pipeline.describe import suggested_edges
from fivetran_lineage.pipeline.describe.batching import Plan, Wish, plan_batches
from fivetran_lineage.pipeline.describe.facts import FactFinder
from fivetran_lineage.pipeline.describe.llm_drafts import (
    Llm,
    LlmOutcome,
    Progress,
    draft_with_llm,
    stored_replies,
    unanswered,
)
from fivetran_lineage.pipeline.describe.rule_drafts import draft_by_rule
from fivetran_lineage.pipeline.describe.wishes import Wishes, term_wish
from fivetran_lineage.pipeline.priority import Priority
from fivetran_lineage.pipeline.subjects import CHOICES, Subject, TextKind
from fivetran_lineage.store.coverage import record_coverage
from fivetran_lineage.store.graph import last_sync, of_one_sync
from fivetran_lineage.store.history import History, last_move
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import INHERITED, RULES, Draft, Suggestion
from fivetran_lineage.workspace.synced import read_sql, read_synced


@dataclass
class DescribeReport:
    #: The language model's name, or None if there is none.
    model: str | None
    drafted_by_llm: int
    drafted_by_rules: int
    #: Drafts that repeat what a person wrote upstream.
    drafted_from_docs: int
    #: The columns that take their description from another.
    inheriting_columns: int
    awaiting_review: int
    #: New drafts that name something which the model was not told of.
    flagged: int
    llm_requests: int
    llm_tokens: int
    over_budget: int
    #: Each text that the model did not deliver, and why. Prose has a rule-based draft instead.
    failures: list[dict[str, str]] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def is_final(self) -> bool:
        """Whether another run would have nothing to ask. Only that run shows if a failure lasts."""
        return not (self.error or self.over_budget or (self.failures and self.llm_requests))

    def repeated(self) -> Self:
        drafted = replace(self, drafted_by_llm=0, drafted_by_rules=0, drafted_from_docs=0)
        return replace(drafted, flagged=0, llm_requests=0, llm_tokens=0, invented=[])


class Estimate(NamedTuple):
    model: str | None
    texts: int
    llm_requests: int
    input_tokens: int
    output_tokens: int


class Describer:
    def __init__(
        self, store: Store, llm: Llm, library: Library, selected: Collection[str] | None = None
    ) -> None:
        self._store, self._llm, self._library = store, llm, library
        self._model = llm.endpoint.model if llm.endpoint else None
        self._sync = last_sync(store)
        (graph, origins, pii), wanted = of_one_sync(
            store, lambda store: (read_synced(store), sorted(store.read("subjects", Subject)))
        )
        self._finder = FactFinder(Index(graph), origins, pii, read_sql(store))
        self._history = History.read(store)
        self._wishes = Wishes(self._finder, self._history, library, selected)
        fields, decided = ("subject_id", "kind", "status"), "status in ('approved', 'stale')"
        rows = store.stream("lineage__descriptions", fields, decided)
        self._status = {(id, kind): status for id, kind, status in rows}
        moved_at = last_move(store)
        self._prose = [
            subject
            for subject in wanted
            if subject.kind not in CHOICES
            and self._status.get(subject[:2]) != "approved"
            and self._wishes.is_selected(subject.subject_id)
            and not self._history.outlived(moved_at, *subject, f"llm:{self._model}")
        ]
        self._terms = self._wishes.term_candidates()
        gaps = suggested_edges.candidates(store, self._finder.index, self._history)
        self._edges = {
            suggested_edges.subject_of(id): ids
            for id, ids in gaps.items()
            if self._wishes.is_selected(id)
        }

    def estimate(self) -> Estimate:
        replies = stored_replies(self._store, self._llm)
        batches = unanswered(self._plan(), replies, self._llm.settings.batch_size)
        costs = [(len(batch.questions), estimate(batch)) for batch in batches]
        return Estimate(
            self._model,
            sum(texts for texts, _ in costs),
            len(costs),
            sum(cost.input for _, cost in costs),
            sum(cost.output for _, cost in costs),
        )

    def describe(self, progress: Progress) -> DescribeReport:
        outcome, graph = LlmOutcome(), self._finder.index.graph
        if endpoint := self._llm.endpoint:
            plan = self._plan()
            outcome = draft_with_llm(self._store, self._llm, endpoint, graph, plan, progress)
        proposals = [*self._prose_proposals(outcome), *self._choice_proposals(outcome)]
        outcome.replies = {s: reply for s, reply in outcome.replies.items() if reply.problem}
        new = self._save(proposals)
        if any(draft.author == INHERITED for draft in new):  # These count as described at once.
            record_coverage(self._store)
        return self._report(new, outcome)

    def _plan(self) -> Plan:
        wishes = self._wishes.prose(self._prose)
        ranked = sorted(self._store.read("priorities", Priority), key=Priority.sort_key)
        places = {priority.subject_id: place for place, priority in enumerate(ranked)}
        wishes.sort(key=lambda wish: places.get(wish.subject.subject_id, 0))
        if not self._llm.settings.hide_names:  # These go by what a name means.
            shapes: dict[str, str] = dict(self._store.select("samples", ["column_id", "shapes"]))
            wishes += self._wishes.doubts(shapes)
            wishes += [term_wish(*each) for each in self._terms.items()]
            wishes += [Wish(s, {"candidates": ids}, (*ids, NONE)) for s, ids in self._edges.items()]
        model = self._model or ""
        return plan_batches(model, self._llm.prompts, self._finder, self._history, wishes)

    def _prose_proposals(self, outcome: LlmOutcome) -> Iterator[Suggestion]:
        """For each subject, the best text that no steward has rejected."""
        for subject in self._prose:
            best = next(
                (p for p in self._texts_for(subject, outcome) if not self._history.is_rejected(p)),
                None,
            )
            if best:
                yield best

    def _texts_for(self, subject: Subject, outcome: LlmOutcome) -> Iterator[Suggestion]:
        documentation = self._finder.documentation.get(subject.subject_id)
        if documentation and subject.kind == TextKind.COLUMN:
            yield Suggestion(*subject, documentation, INHERITED)
        if (reply := outcome.replies.get(subject)) and reply.text:
            yield Suggestion(*subject, reply.text, f"llm:{self._model}", reply.flag)
        yield Suggestion(*subject, draft_by_rule(self._finder, subject), RULES)

    def _choice_proposals(self, outcome: LlmOutcome) -> Iterator[Suggestion]:
        answered = {s: r.text for s, r in outcome.replies.items() if s.kind in CHOICES and r.text}
        for subject, text in answered.items():
            if text != NONE:
                yield Suggestion(*subject, text, f"llm:{self._model}")
        for subject, (best, *_) in self._terms.items():
            if best.is_sure and subject not in answered:
                yield Suggestion(*subject, best.term.name, RULES)
        for subject, (likeliest, *others) in self._edges.items():
            if not others and subject not in answered:
                yield Suggestion(*subject, likeliest, RULES)

    def _save(self, proposals: list[Suggestion]) -> list[Draft]:
        store = self._store
        with store.writing():
            history = self._history.refreshed(store)  # A steward may have decided meanwhile.
            new = [draft for draft in map(history.next_draft, proposals) if draft]
            store.append("drafts", new)
            others = store.read("suggestions", Suggestion)
            kept = [each for each in others if not self._wishes.is_selected(each.subject_id)]
            fresh = [each for each in proposals if self._status.get(each[:2]) == "stale"]
            store.replace("suggestions", Suggestion, kept + fresh)
            if any(draft.kind in CHOICES for draft in new):
                save_derived(store, self._finder.index if last_sync(store) == self._sync else None)
        return new

    def _lost_terms(self) -> Iterator[str]:
        names = {term.name.casefold() for term in self._library.terms}
        for (id, kind), draft in self._history.latest.items():
            approval = self._history.approval(id, kind) if kind == TextKind.GLOSSARY_TERM else None
            if (
                names
                and approval
                and (id, kind) in self._status
                and approval.text.casefold() not in names
            ):
                yield (
                    f"{id} is linked to '{approval.text}', which is not in the glossary. "
                    f"Edit or reject {draft.description_id}."
                )

    def _report(self, new: list[Draft], outcome: LlmOutcome) -> DescribeReport:
        authors = [draft.author for draft in new]
        ((heirs,),) = self._store.select("heirs", ["count(*)"], "kind = 'column'")
        ((awaiting,),) = self._store.select("lineage__review_queue", ["count(*)"])
        failures = [
            {"subject_id": subject.subject_id, "kind": subject.kind, "reason": reply.problem}
            for subject, reply in outcome.replies.items()
            if reply.problem and reply.problem != NOT_ASKED
        ]
        return DescribeReport(
            self._model,
            drafted_by_llm=authors.count(f"llm:{self._model}"),
            drafted_by_rules=authors.count(RULES),
            drafted_from_docs=authors.count(INHERITED),
            inheriting_columns=heirs,
            awaiting_review=awaiting,
            flagged=sum(bool(draft.flag) for draft in new),
            llm_requests=outcome.requests,
            llm_tokens=outcome.tokens,
            over_budget=outcome.over_budget,
            failures=failures,
            invented=outcome.invented,
            warnings=[*self._library.warnings, *self._lost_terms()],
            error=outcome.error,
        )
