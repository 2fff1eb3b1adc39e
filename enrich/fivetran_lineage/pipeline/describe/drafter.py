"""Drafts the texts of one batch: from a person's docs, by the language model, or by rule."""

from collections.abc import Iterator
from datetime import datetime

from fivetran_lineage.analysis.texts.rule_drafts import draft_by_rule
from fivetran_lineage.analysis.texts.subjects import CHOICES, Subject, TextKind, edge_subject
from fivetran_lineage.glossary.library import Library
from fivetran_lineage.graph.model import Status
from fivetran_lineage.llm.endpoint import Llm
from fivetran_lineage.llm.replies import LlmOutcome, Questionnaire, keep_as_replies
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pii.samples import Sample
from fivetran_lineage.pipeline.derive.frontier import derive_decided
from fivetran_lineage.pipeline.derive.priority import Priority
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.describe import suggested_edges
from fivetran_lineage.pipeline.describe.batch import Batch
from fivetran_lineage.pipeline.describe.batching import TextRequest, plan_batches
from fivetran_lineage.pipeline.describe.text_requests import TextRequests, term_request
from fivetran_lineage.store.history import History, Key, MovedDraft
from fivetran_lineage.store.texts import INHERITED, RULES, Draft, SubjectId, Suggestion


class Drafter:
    def __init__(
        self,
        graph: StoredGraph,
        batch: Batch,
        llm: Llm,
        library: Library,
        moved_at: datetime | None,
    ) -> None:
        """`moved_at` is the time of a rename, if that is all that is new in the questions."""
        self._store, self._batch, self._llm = graph.store, batch, llm
        self._finder, self._history = batch.finder, batch.history
        self._model = llm.endpoint.model if llm.endpoint else None
        self._requests = TextRequests(batch, library)
        #: Whether a draft from a person's docs came or went. Those count as described at once.
        self.has_changed_coverage = False
        wanted = [each for each in batch.wanted if batch.history.status(each) != "approved"]
        author = f"llm:{self._model}"
        self._outlived = {s for s in wanted if batch.history.outlived(moved_at, *s, author)}
        self._prose = [subject for subject in wanted if subject not in self._outlived]
        self._terms = self._requests.term_candidates()
        gaps = [column for column in batch.columns if column.status == Status.GAP]
        found = suggested_edges.candidates(graph, gaps, batch.history)
        self._edges = {edge_subject(id): ids for id, ids in found.items()}

    def plan(self, examples: History) -> Questionnaire[Subject]:
        store, requests = self._store, self._requests.prose(self._prose)
        ids = {request.subject.subject_id for request in requests}
        ranked = sorted(
            store.read_matching("priorities", Priority, "subject_id", ids), key=Priority.sort_key
        )
        places = {priority.subject_id: place for place, priority in enumerate(ranked)}
        requests.sort(key=lambda request: places.get(request.subject.subject_id, 0))
        if not self._llm.settings.hide_names:  # These go by what a name means.
            doubted = [request.subject.subject_id for request in self._requests.doubts({})]
            samples = store.read_matching("samples", Sample, "column_id", doubted)
            requests += self._requests.doubts({each.column_id: each.shapes for each in samples})
            requests += [term_request(*each) for each in self._terms.items()]
            requests += [
                TextRequest(s, {"candidates": ids}, (*ids, NONE)) for s, ids in self._edges.items()
            ]
        asked = {request.subject.subject_id for request in requests}
        theirs = set(store.read_matching("left_to_production", SubjectId, "subject_id", asked))
        requests = [request for request in requests if (request.subject[0],) not in theirs]
        prompts = self._llm.prompts
        return plan_batches(
            self._model or "", prompts, self._finder, self._history, examples, requests
        )

    def save(self, outcome: LlmOutcome[Subject]) -> list[Draft]:
        """Within a `writing` block. Returns the new drafts."""
        store = self._store
        if self._outlived:
            self._keep_outlived()
        proposals = [*self._prose_proposals(outcome), *self._choice_proposals(outcome)]
        # A steward may have decided meanwhile.
        history = History.of_subjects(store, {each.subject_id for each in proposals})
        new = [draft for draft in map(history.next_draft, proposals) if draft]
        store.append("drafts", new)
        withdrawn = self._withdraw_outdated(outcome, {each[:2] for each in proposals})
        ousted = map(self._history.latest.get, [*withdrawn, *(draft[1:3] for draft in new)])
        self.has_changed_coverage = any(d and d.author == INHERITED for d in (*new, *ousted))
        fresh = [each for each in proposals if self._history.status(each[:3]) == "stale"]
        own = {*(c.column_id for c in self._batch.columns), *(s[0] for s in self._batch.wanted)}
        own.update(each.subject_id for each in fresh)
        decided = (
            id for id, kind in self._history.latest if id in own and self._may_be_stale(id, kind)
        )
        store.replace("suggestions", Suggestion, fresh, ("subject_id", set(decided)))
        derive_decided(store, [d.subject_id for d in new if d.kind in CHOICES], has_marks=False)
        return new

    def _withdraw_outdated(self, outcome: LlmOutcome[Subject], proposed: set[Key]) -> list[Key]:
        """Where no text fits, or only a rejected one, no outdated draft may go on waiting."""
        bare = [s for s in self._prose if s[:2] not in proposed]
        if not (waiting := [s for s in bare if self._history.status(s) == "pending"]):
            return []
        history = History.of_subjects(self._store, {each.subject_id for each in waiting})
        rows: list[MovedDraft] = []
        for subject in waiting:
            if not (text := next(self._texts_for(subject, outcome), None)):
                rows += history.withdrawn(*subject)
            elif back := history.rejected_again(text):
                rows.append(back)
        ids = [row.description_id for row in rows]
        self._store.replace("moved_drafts", MovedDraft, rows, ("description_id", ids))
        return [history.drafts[id][1:3] for id in ids]

    def _keep_outlived(self) -> None:
        """Each such draft stands as the reply to its question under the new names."""
        requests, history = self._requests.prose(sorted(self._outlived)), self._history
        about = (self._model or "", self._llm.prompts, self._finder, history, History())
        hashes = plan_batches(*about, requests).hashes
        keep_as_replies(self._store, {h: history.latest[s[:2]] for s, h in hashes.items()})

    def _may_be_stale(self, id: str, kind: str) -> bool:
        return self._history.is_decided(id, kind) or self._history.latest[id, kind].was_inherited

    def _prose_proposals(self, outcome: LlmOutcome[Subject]) -> Iterator[Suggestion]:
        """For each subject, the best text that no steward has rejected."""
        for subject in self._prose:
            texts = self._texts_for(subject, outcome)
            if best := next((each for each in texts if not self._history.is_rejected(each)), None):
                yield best

    def _texts_for(self, subject: Subject, outcome: LlmOutcome[Subject]) -> Iterator[Suggestion]:
        documentation = self._finder.documentation.get(subject.subject_id)
        if documentation and subject.kind == TextKind.COLUMN:
            yield Suggestion(*subject, documentation, INHERITED)
        if (reply := outcome.replies.get(subject)) and reply.text:
            yield Suggestion(*subject, reply.text, f"llm:{self._model}", reply.flag)
        if text := draft_by_rule(self._finder, subject):
            yield Suggestion(*subject, text, RULES)

    def _choice_proposals(self, outcome: LlmOutcome[Subject]) -> Iterator[Suggestion]:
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
