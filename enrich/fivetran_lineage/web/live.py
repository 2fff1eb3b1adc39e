"""The served project: its last good snapshot, and the short spells with the warehouse open."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from more_itertools import unique_justseen

from fivetran_lineage.analysis.metadata import peoples_texts
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.conversation import ask
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.io.backlog import Backlog, backlog_folder, remove
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.files import stamp
from fivetran_lineage.llm.endpoint import chosen_llm
from fivetran_lineage.pipeline.review import remarks
from fivetran_lineage.pipeline.review.anchors import Sees
from fivetran_lineage.pipeline.review.decided import Decided
from fivetran_lineage.pipeline.review.decisions import (
    Conflict,
    Decision,
    ReviewSession,
    classify_by_hand,
)
from fivetran_lineage.pipeline.review.loops import Loop, Loops
from fivetran_lineage.pipeline.review.orphans import attach_orphans
from fivetran_lineage.pipeline.review.queue import Choice, Item, Queue, items_with
from fivetran_lineage.pipeline.review.remarks import Remark
from fivetran_lineage.pipeline.review.undo import undo
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.history import ATTACH, DISCARD
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import AWAITING, UNDO
from fivetran_lineage.warehouses.profiles import local_files
from fivetran_lineage.web.desk import read_desk
from fivetran_lineage.web.principal import Principal, Role, require
from fivetran_lineage.web.scope import limited, veiled_id
from fivetran_lineage.web.snapshot import Snapshot, read_snapshot
from fivetran_lineage.web.veil import HIDDEN, refuse_marks
from fivetran_lineage.workspace.workspace import Workspace

#: How old a snapshot may be before a request has the store looked at again.
SECONDS_FRESH = 30.0
#: A DuckDB file that changed more lately than this may be between two commands of one job.
_SECONDS_CALM = 5
_SECONDS_TO_WAIT = 5
#: No draft can hold this, so as `seen_text` it has `decide` say why the shown text is gone.
UNSEEN = "\0"

log = logging.getLogger(__name__)


class Busy(LineageError):
    """The warehouse cannot be opened just now. Nothing was changed."""


class Verdict(NamedTuple):
    decision: Decision
    #: The text that the steward saw, if the draft's id alone does not vouch for it.
    seen_text: str | None = None
    #: The id of another decision on the draft, which the steward saw and means to replace.
    replaces: str | None = None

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
            self._files = local_files(workspace.target, project.directory)
            self.backlog = backlog_folder(project, workspace.target.name)
        self._prompts = Backlog(self.backlog, "prompts", list[Event])
        self._door = threading.RLock()
        self._by_scope: dict[tuple[str, ...] | None, Snapshot] = {}
        self._mark: object = None
        self._files_read = stamp(*self._files)
        self._looked_at = time.monotonic()
        with Workspace(project, read_only=True) as workspace:
            self._read(workspace)

    def snapshot(self, principal: Principal) -> Snapshot:
        """It never waits for the warehouse."""
        if self._is_due():
            self._looked_at = time.monotonic()
            threading.Thread(target=self.refresh, daemon=True).start()
        known, schemas = self._by_scope, principal.schemas
        if schemas not in known:
            known[schemas] = limited(known[None], schemas or ())
        return known[schemas]

    def _is_due(self) -> bool:
        """A DuckDB file is opened only once it has changed, since that can make dbt fail."""
        waited = time.monotonic() - self._looked_at
        if not self._files:
            return waited > SECONDS_FRESH
        if waited < _SECONDS_CALM or (now := stamp(*self._files)) == self._files_read:
            return False
        return all(time.time() - each[0] / 1e9 > _SECONDS_CALM for each in now if each)

    def refresh(self) -> None:
        try:
            if self._prompts.items():
                self._log_prompts()
            with self.open(read_only=True) as workspace:
                self._files_read = stamp(*self._files)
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
        """All of them, or none. Each decides only the twins that the principal can be shown."""
        snapshot = self._of_steward(principal)
        graph, verdicts = snapshot.metadata.view.outline, self._unveiled(snapshot, verdicts)
        replaced = {v.replaces for v in verdicts}
        seen = {each.id: each.decided_at for each in snapshot.desk.decided if each.id in replaced}
        with self._writing(snapshot) as workspace:
            with (store := workspace.store).writing():
                session = ReviewSession(store, sees=_limit(principal, snapshot))
                history, drafts = session.history, {}
                for id in (verdict.id for verdict in verdicts):
                    draft = history.drafts.get(id) or history.left.get(id)
                    if not draft or not snapshot.desk.sees(draft.subject_id):
                        raise InputError(f"There is no draft with the id '{id}'.")
                    drafts[id] = draft
                conflicts = {
                    v.id: f"{_name(graph, drafts[v.id].subject_id)}: " * (len(drafts) > 1) + why
                    for v in verdicts
                    if (why := _conflict(session, v, seen.get(v.replaces or "")))
                }
                for verdict in () if conflicts else verdicts:
                    session.add(verdict.decision, principal.name)
                recorded = session.save()
            if conflicts or any(draft.kind == TextKind.PII_CLASS for draft in drafts.values()):
                self._read(workspace)
            else:
                self._read_texts(store)
        if conflicts:
            raise Conflict(conflicts)
        return recorded

    def undo(self, principal: Principal, id: str, note: str | None) -> Decided:
        snapshot = self._of_steward(principal, note)
        with self._writing(snapshot) as workspace:
            try:
                return undo(workspace, [id], note, principal.name, snapshot.desk.sees)[0]
            finally:  # After a conflict too, so that the list shows the other's decision.
                self._read(workspace)

    def mark(self, principal: Principal, id: str, pii_class: str, note: str | None) -> int:
        snapshot = self._of_steward(principal, note)
        if id not in snapshot.metadata.view.outline.columns:
            raise InputError(f"There is no column with the id '{id}'.")
        with self._writing(snapshot) as workspace:
            sees = _limit(principal, snapshot)
            recorded = classify_by_hand(workspace.store, id, pii_class, note, principal.name, sees)
            self._read(workspace)
        return recorded

    def attach(self, principal: Principal, id: str, heir: str, note: str | None) -> int:
        snapshot = self._of_steward(principal, note)
        _require_subject(snapshot, heir)
        shown = {orphan[:2] for orphan in snapshot.desk.orphans}
        sees = _limit(principal, snapshot)
        with self._writing(snapshot) as workspace:
            try:
                return attach_orphans(workspace.store, id, heir, note, principal.name, shown, sees)
            finally:
                self._read(workspace)

    def remark(self, principal: Principal, remark: Remark) -> Remark:
        snapshot = self._of_steward(principal, remark.reason)
        _require_subject(snapshot, remark.to_id)
        remark = remarks.checked(
            snapshot.metadata.view.index, remark._replace(author=principal.name)
        )
        with self._writing(snapshot) as workspace:
            with (store := workspace.store).writing():
                if remark.action == remarks.Action.ADD:
                    Loops(store).refuse([(remark.from_id or "", remark.to_id)])
                remarks.add_remark(store, remark)
            self._read_texts(store)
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

    def whole_item(self, principal: Principal, description_id: str) -> Item | None:
        """Of a draft that they may decide on. It has the hidden names, so it is not for showing."""
        is_shown = description_id in self.snapshot(principal).awaiting
        queue = self._by_scope[None].queue if is_shown else []
        return next(iter(items_with(queue, lambda text: text[0] == description_id)), None)

    def _of_steward(self, principal: Principal, note: str | None = None) -> Snapshot:
        require(principal, Role.STEWARD)
        if principal.schemas is not None:
            refuse_marks(note)
        return self.snapshot(principal)

    @contextmanager
    def _writing(self, snapshot: Snapshot) -> Iterator[Workspace]:
        """A loop is looked for in the whole graph, and may lead through what they cannot see."""
        try:
            with self.open() as workspace:
                yield workspace
        except Loop as loop:
            path = (id if snapshot.desk.sees(id) else HIDDEN for id in loop.path)
            raise Loop(list(unique_justseen(path))) from None

    def _unveiled(self, snapshot: Snapshot, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """A limited steward sees a draft with some names hidden, and the store keeps the names."""
        shown, whole, veil = snapshot.awaiting, self._by_scope[None], snapshot.veil
        columns, unveiled = snapshot.metadata.view.outline.columns, []
        for decision, seen, replaces in verdicts:
            id, edit, among = decision.description_id, decision.text, decision.among
            twins = shown.keys() if among is None else shown.keys() & among
            decision = decision._replace(among=twins)
            if not veil:
                unveiled.append(Verdict(decision, seen, replaces))
                continue
            refuse_marks(decision.note)
            if draft := whole.awaiting.get(id):
                if id not in shown:
                    raise InputError(f"There is no draft with the id '{id}'.")
                # If both look alike, the suggestion has today's names.
                kind, originals = draft.kind, [draft.suggestion, draft.text]
                seen = draft.text if seen in (None, shown[id].text) else seen
            elif theirs := next((d for d in whole.desk.decided if d.id == replaces), None):
                kind, originals, seen = theirs.kind or "", [theirs.text], None
            else:
                # It is decided already, or too new to have been shown. Either is a conflict.
                unveiled.append(Verdict(decision, UNSEEN))
                continue
            if edit and kind == TextKind.EDGE and edit.strip() not in columns:
                raise InputError("An edge's text is the id of a column that you may see.")
            if edit:
                decision = decision._replace(
                    text=veil.restored(edit, list(filter(None, originals)))
                )
            unveiled.append(Verdict(decision, seen, replaces))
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
            # An attach or an undo may move drafts, and leave every count as it was.
            store.select("audit_log", ["max(entry_number)"], f"event in {ATTACH, DISCARD, UNDO}"),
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
            desk=read_desk(store),
        )
        self._by_scope = {None: fresh}


def _limit(principal: Principal, snapshot: Snapshot) -> Sees:
    return None if principal.schemas is None else snapshot.desk.sees


def _require_subject(snapshot: Snapshot, id: str) -> None:
    graph = snapshot.metadata.view.outline
    if id not in graph.columns and id not in graph.tables:
        raise InputError(f"There is no table or column with the id '{id}'.")


def _name(graph: Graph, id: str) -> str:
    if column := graph.columns.get(id):
        return f"{graph.tables[column.table_id].name}.{column.name}"
    return graph.tables[id].name if id in graph.tables else id


def _conflict(session: ReviewSession, verdict: Verdict, replaced_at: datetime | None) -> str | None:
    text = session.texts.get(verdict.id)
    review = text and session.history.review(session.history.drafts[verdict.id])
    if text and review and text.status not in AWAITING:
        is_seen = review.decided_at == replaced_at
        return None if is_seen else f"{review.reviewer} has {text.status} this already."
    if not text or (verdict.seen_text or text.text).split() != text.text.split():
        return "This draft has changed since it was shown."
    return None
