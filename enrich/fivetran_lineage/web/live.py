"""The served project: its last good snapshot, and the short spells with the warehouse open."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from fivetran_lineage.analysis.metadata import peoples_texts
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.conversation import ask
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.io.backlog import Backlog, backlog_folder, remove
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.llm.endpoint import chosen_llm
from fivetran_lineage.pipeline.review import remarks
from fivetran_lineage.pipeline.review.decisions import Decision, ReviewSession
from fivetran_lineage.pipeline.review.queue import Choice, Queue
from fivetran_lineage.pipeline.review.remarks import Remark
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import AWAITING
from fivetran_lineage.web.principal import Principal, Role, require
from fivetran_lineage.web.scope import limited, veiled_id
from fivetran_lineage.web.snapshot import Snapshot, read_snapshot
from fivetran_lineage.web.veil import refuse_marks
from fivetran_lineage.workspace.workspace import Workspace

#: How old a snapshot may be before a request has the store looked at again.
SECONDS_FRESH = 30.0
_SECONDS_TO_WAIT = 5
#: No draft can hold this, so as `seen_text` it has `decide` say why the shown text is gone.
UNSEEN = "\0"

log = logging.getLogger(__name__)


class Busy(LineageError):
    """The warehouse cannot be opened just now. Nothing was changed."""


class Conflict(InputError):
    """Someone else has decided, or the draft has changed. Nothing was changed."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(" ".join(dict.fromkeys(reasons.values())))
        #: By description id.
        self.reasons = reasons


class Verdict(NamedTuple):
    decision: Decision
    #: The text that the steward saw, if the draft's id alone does not vouch for it.
    seen_text: str | None = None

    @property
    def id(self) -> str:
        return self.decision.description_id


class Live:
    def __init__(self, project: Project) -> None:
        self.project = project
        with Workspace(project) as workspace:
            self.settings, self._llm = (
                workspace.settings,
                chosen_llm(workspace.settings.llm, workspace.project.directory),
            )
            self._is_one_file = workspace.target.type == "duckdb"
            self.backlog = backlog_folder(project, workspace.target.name)
        self._prompts = Backlog(self.backlog, "prompts", list[Event])
        self._door = threading.RLock()
        self._by_scope: dict[tuple[str, ...] | None, Snapshot] = {}
        self._mark: object = None
        self._looked_at = time.monotonic()
        with Workspace(project, read_only=True) as workspace:
            self._read(workspace)

    def snapshot(self, principal: Principal) -> Snapshot:
        """It never waits for the warehouse."""
        if time.monotonic() - self._looked_at > SECONDS_FRESH:
            self._looked_at = time.monotonic()
            threading.Thread(target=self.refresh, daemon=True).start()
        known, schemas = self._by_scope, principal.schemas
        if schemas not in known:
            known[schemas] = limited(known[None], schemas or ())
        return known[schemas]

    def refresh(self) -> None:
        try:
            if self._prompts.items():
                self._log_prompts()
            with self.open(read_only=True) as workspace:
                self._read(workspace)
        except LineageError as error:
            log.warning("Serving the last good graph. %s", error)

    @contextmanager
    def open(self, read_only: bool = False) -> Iterator[Workspace]:
        if not self._door.acquire(timeout=_SECONDS_TO_WAIT):
            raise Busy("The warehouse is busy with a run. Try again in a moment.")
        try:
            with Workspace(self.project, read_only) as workspace:
                try:
                    workspace.store  # noqa: B018
                except LineageError as error:
                    log.warning("%s", error)  # It may name paths and hosts.
                    raise Busy("The warehouse cannot be opened. Try again in a moment.") from None
                yield workspace
        finally:
            self._door.release()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keeps off a DuckDB file while another process works on it, and refreshes afterwards."""
        try:
            with self._door if self._is_one_file else threading.Lock():
                yield
        finally:
            self.refresh()

    def ask(self, principal: Principal, question: str, earlier: Sequence[Answer] = ()) -> Answer:
        tools, llm = self.snapshot(principal).tools, self._llm
        if llm.endpoint:
            try:
                with self.open():  # A prompt that could not be logged must not be sent.
                    pass
            except Busy:
                llm = llm._replace(endpoint=None)
        answer, events, warning = ask(tools, llm, question, earlier)
        if warning:
            log.warning("%s", warning)
        if events:
            self._prompts.put([event._replace(actor=principal.name) for event in events])
            threading.Thread(target=self._log_prompts).start()
        return answer

    def decide(self, principal: Principal, verdicts: Sequence[Verdict]) -> int:
        """All of them, or none."""
        require(principal, Role.STEWARD)
        snapshot = self.snapshot(principal)
        graph, verdicts = snapshot.metadata.view.outline, self._unveiled(snapshot, verdicts)
        with self.open() as workspace:
            store = workspace.store
            with store.writing():
                session = ReviewSession(store)
                subjects = {v.id: session.history.drafts.get(v.id) for v in verdicts}
                for id, draft in subjects.items():
                    if not draft or not (
                        draft.subject_id in graph.columns or draft.subject_id in graph.tables
                    ):
                        raise InputError(f"There is no draft with the id '{id}'.")
                conflicts = {v.id: why for v in verdicts if (why := _conflict(session, v))}
                for verdict in () if conflicts else verdicts:
                    session.add(verdict.decision, principal.name)
                recorded = session.save()
            if any(draft and draft.kind == "pii_class" for draft in subjects.values()):
                self._read(workspace)
            else:
                self._read_texts(store)
        if conflicts:
            raise Conflict(conflicts)
        return recorded

    def remark(self, principal: Principal, remark: Remark) -> Remark:
        require(principal, Role.STEWARD)
        graph = self.snapshot(principal).metadata.view.outline
        if principal.schemas is not None:
            refuse_marks(remark.reason)
        if remark.to_id not in graph.columns and remark.to_id not in graph.tables:
            raise InputError(f"There is no table or column with the id '{remark.to_id}'.")
        remark = remarks.checked(graph, remark._replace(author=principal.name))
        with self.open() as workspace:
            remarks.add_remark(workspace.store, remark)
            self._read_texts(workspace.store)
        return remark

    def withdraw(self, principal: Principal, remark_id: str) -> Remark:
        shown = set(map(veiled_id, self.snapshot(principal).remarks))
        same = (
            r
            for r in self._by_scope[None].remarks
            if r.created_at and remark_id in (r.id, veiled_id(r)) and veiled_id(r) in shown
        )
        if not (remark := next(same, None)):
            raise InputError(f"There is no edge or note with the id '{remark_id}'.")
        require(principal, Role.STEWARD if remark.author == principal.name else Role.ADMIN)
        with self.open() as workspace:
            remarks.withdraw_remark(workspace.store, remark, principal.name)
            self._read_texts(workspace.store)
        return remark

    def whole_text(self, principal: Principal, description_id: str) -> str | None:
        """Of a draft that they may decide on. It has the hidden names, so it is not for showing."""
        is_shown = description_id in self.snapshot(principal).awaiting
        draft = self._by_scope[None].awaiting.get(description_id)
        return draft.text if draft and is_shown else None

    def _unveiled(self, snapshot: Snapshot, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """A limited steward sees a draft with some names hidden, and the store keeps the names."""
        if not (veil := snapshot.veil):
            return list(verdicts)
        shown, whole = snapshot.awaiting, self._by_scope[None].awaiting
        columns, unveiled = snapshot.metadata.view.outline.columns, []
        for decision, seen in verdicts:
            id, edit = decision.description_id, decision.text
            refuse_marks(decision.note)
            if not (draft := whole.get(id)):
                # It is decided already, or too new to have been shown. Either is a conflict.
                unveiled.append(Verdict(decision, UNSEEN))
                continue
            if id not in shown:
                raise InputError(f"There is no draft with the id '{id}'.")
            if edit and draft.kind == TextKind.EDGE and edit.strip() not in columns:
                raise InputError("An edge's text is the id of a column that you may see.")
            if edit:
                # If both look alike, the suggestion has today's names.
                originals = [text for text in (draft.suggestion, draft.text) if text]
                decision = decision._replace(text=veil.restored(edit, originals))
            seen = draft.text if seen in (None, shown[id].text) else seen
            unveiled.append(Verdict(decision._replace(among=shown), seen))
        return unveiled

    def _log_prompts(self) -> None:
        """The warehouse was not held while the model thought. If a run has it now, they wait."""
        with suppress(Busy), self.open() as workspace:
            waiting = self._prompts.items()
            record(workspace.store, chain.from_iterable(waiting.values()))
            remove(waiting)

    def _read(self, workspace: Workspace) -> None:
        store = workspace.store
        counted = (
            "drafts",
            "reviews",
            "remarks",
            "moved_drafts",
            "lineage__sync_runs",
            "lineage__schema_changes",
        )
        counts = [store.select(name, ["count(*)"]) for name in counted]
        mark = (
            store.select("last_sync", ["changed_at"]),
            store.select("remarks", ["max(withdrawn_at)"]),
            counts,
        )
        if mark != self._mark:
            name = str(self.project.config.get("name"))
            self._by_scope = {None: read_snapshot(name, workspace.records, with_queue=True)}
        self._mark = mark

    def _read_texts(self, store: Store) -> None:
        """After a write of our own, which leaves the graph as it was."""
        snapshot = self._by_scope[None]
        metadata = replace(snapshot.metadata, texts=peoples_texts(store))
        fresh = replace(
            snapshot,
            metadata=metadata,
            queue=Queue(store, Choice()).items,
            remarks=remarks.all_remarks(store),
        )
        self._by_scope = {None: fresh}


def _conflict(session: ReviewSession, verdict: Verdict) -> str | None:
    id = verdict.id
    text = session.texts.get(id)
    if text and text.status not in AWAITING:
        decisions = session.history.decisions()
        reviewer = next(done.reviewer for draft, done in decisions if draft.description_id == id)
        return f"{reviewer} has {text.status} this already."
    if not text or (verdict.seen_text or text.text).split() != text.text.split():
        return "This draft has changed since it was shown."
    return None
