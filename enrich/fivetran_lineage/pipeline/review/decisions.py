"""Records stewards' decisions: all that were given, or none."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count, repeat
from typing import NamedTuple

from fivetran_lineage.analysis.texts.formula_words import FORMULA_OPENINGS
from fivetran_lineage.analysis.texts.subjects import Subject, TextKind, basis_of
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import in_words
from fivetran_lineage.pii.classes import NONE, VERDICTS
from fivetran_lineage.pipeline.derive.frontier import derive_decided
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.review.anchors import (
    Sees,
    anchor_marks,
    copied_columns,
    is_marked_upstream,
)
from fivetran_lineage.pipeline.review.loops import Loops
from fivetran_lineage.pipeline.review.queue import Choice, Queue, twins_among
from fivetran_lineage.store.audit_log import record
from fivetran_lineage.store.graph import load_columns
from fivetran_lineage.store.history import History, Key, MovedDraft
from fivetran_lineage.store.orphans import read_orphans
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.store.texts import (
    RULES,
    STEWARD,
    Draft,
    Review,
    Suggestion,
    Text,
    decision_event,
    new_draft,
    read_texts,
)
from fivetran_lineage.workspace.synced import read_origins

MAX_TEXT_LENGTH = 10_000
_NARRATIVE = TextKind.PII_NARRATIVE
#: The kinds whose hash is known for a subject that now wants no text.
_OF_LINEAGE_ALONE = (TextKind.COLUMN, TextKind.TABLE, TextKind.LOGIC)


class Decision(NamedTuple):
    description_id: str
    approve: bool
    #: Approve this text instead of the draft.
    text: str | None = None
    note: str | None = None
    #: Where it was given, such as "Row 7: ", for messages.
    place: str = ""
    #: The ids of the only twins that it may decide too. None stands for all.
    among: Collection[str] | None = None


class Conflict(InputError):
    """Someone else has decided, or the draft has changed. Nothing was changed."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(" ".join(dict.fromkeys(reasons.values())))
        #: By the id of the draft, or of the decision to undo.
        self.reasons = reasons


def new_moments(store: Store) -> Iterator[datetime]:
    """A time for each decision of a run. It tells the decision from all others."""
    # The latest decision wins, even if an earlier reviewer's clock was ahead of this one.
    ((latest,),) = store.select("reviews", ["max(decided_at)"])
    first = max(now(), latest + timedelta(milliseconds=1)) if latest else now()
    return (first + timedelta(microseconds=number) for number in count())


def decide(store: Store, decisions: Sequence[Decision], reviewer: str) -> int:
    """Returns how many of the decisions changed something."""
    with store.writing():
        session = ReviewSession(store)
        for decision in decisions:
            session.add(decision, reviewer)
        return session.save()


def classify_by_hand(
    store: Store, id: str, verdict: str, note: str | None, reviewer: str, sees: Sees = None
) -> int:
    """Says what personal data a column holds, whatever the rules and dbt's YAML say."""
    with store.writing():
        session = ReviewSession(store, sees=sees)
        session.add_verdict(id, verdict, note, reviewer)
        return session.save()


def describe_by_hand(store: Store, id: str, text: str, note: str | None, reviewer: str) -> int:
    """Gives a table or a column a text of its own, whether or not it has a draft."""
    with store.writing():
        session = ReviewSession(store)
        session.add_text(id, text, note, reviewer)
        return session.save()


def description_ids(store: Store, subject_ids: Collection[str]) -> dict[str, str]:
    """By table or column, the id of the text that describes it."""
    texts = grouped(read_texts(store) if subject_ids else (), lambda text: text.subject_id)
    found = {}
    for id in subject_ids:
        own = {text.kind: text.description_id for text in texts.get(id, ())}
        if description := own.get(TextKind.COLUMN) or own.get(TextKind.TABLE):
            found[id] = description
        elif own:
            others = in_words([f"{each} ({kind})" for kind, each in own.items()])
            raise InputError(
                f"{id} has no draft of a description. Decide on its other texts by id: {others}."
            )
        else:
            raise InputError(
                f"{id} has no draft to decide on. If it has no description yet, `lineage describe` "
                "writes drafts, and `lineage review edit` takes a text of your own."
            )
    return found


def choose_all(store: Store, choice: Choice, approve: bool) -> tuple[Sequence[str], int]:
    """The ids that a decision in bulk covers, and how many it leaves for a person to read."""
    if approve:
        _take_suggestions(store, choice)
    texts = Queue(store, choice).awaiting()
    # A stale text may have become false, unless today's lineage gives the same words.
    subjects = set(store.stream("subjects", Subject._fields))
    fresh = (each for each in store.read("suggestions", Suggestion) if each[:3] in subjects)
    redrafted = {(each.subject_id, each.kind, each.text) for each in fresh}
    unsafe = (
        t
        for t in texts
        if t.needs_reading
        or (t.status == "stale" and (t.subject_id, t.kind, t.text) not in redrafted)
    )
    left = {text.description_id for text in unsafe} if approve else set()
    chosen = [text.description_id for text in texts if text.description_id not in left]
    return chosen, len(texts) - len(chosen)


def _take_suggestions(store: Store, choice: Choice) -> None:
    """Makes the fresh draft current for each stale text that no steward wrote.

    Approving in bulk must not put back a machine's sentence that has become false.
    """
    with store.writing():
        queue = Queue(store, choice).awaiting()
        stale = (text for text in queue if text.suggestion and text.author != STEWARD)
        keys = [(text.subject_id, text.kind) for text in stale]
        history = History.of_subjects(store, {id for id, _ in keys})
        fresh = {each[:2]: each for each in store.read("suggestions", Suggestion)}
        drafts = [new_draft(fresh[key], history.next_version(*key)) for key in keys]
        store.append("drafts", drafts)


class ReviewSession:
    """Checks and collects decisions, within one `store.writing()`."""

    def __init__(self, store: Store, moment: datetime | None = None, sees: Sees = None) -> None:
        """With a `moment`, all that it collects is part of the one decision of that time."""
        self._store, self._sees = store, sees
        self.texts = {text.description_id: text for text in read_texts(store)}
        self._by_subject = {(text.subject_id, text.kind): text for text in self.texts.values()}
        self.history = History.read(store)
        keys = {id: draft.twin_key for id, draft in self.history.drafts.items()}
        self.twins = twins_among(self.texts.values(), keys)
        self._lineage = {s[:2]: s.lineage_hash for s in store.read("subjects", Subject)}
        self._graph = StoredGraph(store)
        self._moments = repeat(moment) if moment else new_moments(store)
        self._moment = next(self._moments)
        self._drafts: dict[str, Draft] = {}
        self._reviews: dict[str, Review] = {}
        self._brought_back: dict[Key, Draft] = {}
        #: The drafts that were decided by their own ids, which no decision on a twin overrules.
        self._named: set[str] = set()

    def add(self, decision: Decision, reviewer: str) -> None:
        """Raises an InputError, and keeps nothing, if the decision cannot be taken."""
        self._moment = next(self._moments)
        self._add(decision, reviewer)

    def _add(self, decision: Decision, reviewer: str) -> None:
        if passed := self.passed_over(decision.description_id):
            self._bring_back(passed, decision, reviewer)
            return
        text = self.texts.get(decision.description_id) or self._refuse_unknown(decision)
        wording = _checked(decision, text.kind) or text.text
        if ("approved" if decision.approve else "rejected", wording) == (text.status, text.text):
            return
        if decision.approve and text.kind == TextKind.EDGE:
            self._loops.refuse_suggested(text.subject_id, wording, decision.place)
        # Approving a copy's text approves its chain, and a narrative is its origin's in any case.
        # Any other decision is on that column alone.
        is_of_chain = (decision.approve and wording == text.text) or text.kind == _NARRATIVE
        if text.inherited_from and is_of_chain:
            text = self._by_subject[text.inherited_from, text.kind]
        decision = decision._replace(text=wording)
        if text.inherited_from:
            draft = self._new_draft(text.subject_id, text.kind, text.text, text.author)
            self._review(draft, decision, reviewer, draft.lineage_hash)
            return
        twins = [
            twin
            for twin in self.twins.get(text.description_id, ())
            if twin[0] not in self._named and (decision.among is None or twin[0] in decision.among)
        ]
        if wording != text.text:
            twins = self._meaning_the_same(text, twins)
        for each in (text, *twins):
            draft = self.history.drafts[each.description_id]
            # A pending draft describes the lineage of its own day, which may have passed.
            is_as_drafted = each.status == "pending" and wording == each.text
            lineage = draft.lineage_hash if is_as_drafted else self._lineage[draft[1:3]]
            self._review(draft, decision, reviewer, lineage)
        self._named.add(text.description_id)

    def passed_over(self, id: str) -> Draft | None:
        """A draft that was reworded or withdrawn while it waited, though its lineage is the same.

        A steward who read it, as in a sheet, may still decide on those words.
        """
        draft = self.history.drafts.get(id) or self.history.left.get(id)
        if not draft or id in self.texts or draft.was_inherited or self.history.review(draft):
            return None
        key = (draft.subject_id, draft.kind)
        if self._last_decided.get(key, draft.created_at) > draft.created_at:
            return None
        return draft if self._still_fits(draft) else None

    @cached_property
    def _last_decided(self) -> dict[Key, datetime]:
        return {draft[1:3]: review.decided_at for draft, review in self.history.decisions()}

    def _still_fits(self, draft: Draft) -> bool:
        id, kind = key = (draft.subject_id, draft.kind)
        if kind == _NARRATIVE:
            # Its hash is known only once it is decided. It turns stale then, if the flow differs.
            return key in self._by_subject
        if self._lineage.get(key) == draft.lineage_hash:
            return True
        table_id = id if id in self._graph.outline.tables else parent_id(id)
        table = self._graph.outline.tables.get(table_id)
        if not table or kind not in _OF_LINEAGE_ALONE or not is_ours_to_describe(table):
            return False
        subject = table if id == table_id else load_columns(self._store, "column_id", [id]).get(id)
        if not subject or (subject.description and kind != TextKind.LOGIC):
            return False
        own = self._graph.lineage([table_id])[id]
        said = (own.documentation, None) if own.is_recast else (own.documentation,)
        return draft.lineage_hash in (basis_of(table, own.fingerprint, each) for each in said)

    def _bring_back(self, draft: Draft, decision: Decision, reviewer: str) -> None:
        """The outcome is that of deciding just before the draft was passed over."""
        key = (draft.subject_id, draft.kind)
        wording = _checked(decision, draft.kind) or draft.text
        current = self._by_subject.get(key)
        if not decision.approve and current and current.inherited_from:
            return  # The words are gone already, and the copy is to go on inheriting.
        if decision.approve and draft.kind == TextKind.EDGE:
            self._loops.refuse_suggested(draft.subject_id, wording, decision.place)
        if key in self._brought_back and self._brought_back[key] != draft:
            self._refuse_unknown(decision)
        self._brought_back[key] = draft
        self._review(draft, decision._replace(text=wording), reviewer, draft.lineage_hash)

    def _meaning_the_same(self, text: Text, twins: list[Text]) -> list[Text]:
        """`orders.id` and `users.id` can have the same draft. A steward's words fit only one."""
        if all(twin == text for twin in twins):
            return []
        ids = {each.subject_id for each in (text, *twins)}
        tables = {
            id: self._graph.outline.tables[self._graph.table_ids_of([id]).pop()] for id in ids
        }
        is_formula = text.author != RULES or text.text.startswith(FORMULA_OPENINGS)
        # `amount * 100` is another thing over orders than over refunds, in whichever connection.
        found = read_origins(self._store, ids) if is_formula else {}
        origins = {id: {tuple(o.split(".")[-2:]) for o in found.get(id, ())} for id in ids}

        def is_alike(one: str, other: str) -> bool:
            are_models = tables[one].kind == tables[other].kind == Kind.MODEL
            return tables[one].name.lower() == tables[other].name.lower() or (
                are_models and is_formula and origins[one] == origins[other]
            )

        return [twin for twin in twins if is_alike(text.subject_id, twin.subject_id)]

    @cached_property
    def _loops(self) -> Loops:
        return Loops(self._store)

    def add_text(self, id: str, text: str, note: str | None, reviewer: str) -> None:
        (table_id,) = self._graph.table_ids_of([id])
        table = self._graph.outline.tables[table_id]
        subject = table if id == table_id else load_columns(self._store, "column_id", [id])[id]
        if not is_ours_to_describe(table):
            raise InputError(
                f"{id} cannot be described here, since this dbt project neither builds it nor has "
                "it as a source. Nothing was changed."
            )
        if subject.description:
            place = "a comment or a package" if subject.is_from_comment else "dbt's YAML"
            raise InputError(f"A person has described {id} in {place}. Edit the text there.")
        kind = TextKind.TABLE if id == table_id else TextKind.COLUMN
        decision = Decision("", True, text, note, among=())
        if current := self._by_subject.get((id, kind)):
            self._add(decision._replace(description_id=current.description_id), reviewer)
        else:
            wording = _checked(decision, kind) or text
            draft = self._new_draft(id, kind, wording, STEWARD)
            self._review(draft, decision._replace(text=wording), reviewer, draft.lineage_hash)

    def add_verdict(self, id: str, verdict: str, note: str | None, reviewer: str) -> None:
        decision = Decision("", True, verdict, note)
        wording = _checked(decision, TextKind.PII_CLASS) or verdict
        if wording == NONE:
            self._take_back_marks(id, note, reviewer)
        if current := self._by_subject.get((id, TextKind.PII_CLASS)):
            self._add(decision._replace(description_id=current.description_id), reviewer)
            return
        if wording != NONE and is_marked_upstream(self._store, self.history, id, wording):
            return
        draft = self._new_draft(id, TextKind.PII_CLASS, wording, STEWARD)
        self._review(draft, decision._replace(text=wording), reviewer, draft.lineage_hash)

    def save(self) -> int:
        back = {draft.description_id: draft for draft in self._brought_back.values()}
        drafts = self.history.drafts | back | self._drafts
        if back:
            last = self.history.next_version
            rows = (
                MovedDraft(id, draft.subject_id, last(*draft[1:3])) for id, draft in back.items()
            )
            self._store.replace("moved_drafts", MovedDraft, rows, ("description_id", back.keys()))
        self._store.append("drafts", list(self._drafts.values()))
        self._store.append("reviews", list(self._reviews.values()))
        record(self._store, (decision_event(drafts[id], r) for id, r in self._reviews.items()))
        marked = {drafts[id][1] for id in self._reviews if drafts[id].kind == TextKind.PII_CLASS}
        marked |= anchor_marks(self._store, marked, sees=self._sees)
        drafted = {draft.subject_id for draft in (back | self._drafts).values()}
        # Which hash a narrative has to match can depend on the one that was approved.
        told = {
            drafts[id].subject_id
            for id, review in self._reviews.items()
            if drafts[id].kind == _NARRATIVE
            and review.lineage_hash != self._lineage.get(drafts[id][1:3])
        }
        derive_decided(self._store, drafted | marked | told, has_marks=bool(marked | told))
        return len(self._reviews)

    def _take_back_marks(self, id: str, note: str | None, reviewer: str) -> None:
        """A mark that was made on this column, and anchored at its origin, goes from there too."""
        for draft in self.history.left.values():
            is_own_mark = (draft.subject_id, draft.kind) == (id, TextKind.PII_CLASS)
            text = self.texts.get(draft.description_id) if is_own_mark else None
            if not text or (self._sees and not self._sees(text.subject_id)):
                continue
            if text.subject_id in copied_columns(self._store, [id])[id][1:]:
                self._add(Decision(text.description_id, False, note=note), reviewer)

    def _review(self, draft: Draft, decision: Decision, reviewer: str, lineage: str) -> None:
        check_words(None, reviewer)
        self._reviews[draft.description_id] = Review(
            draft.description_id,
            "approve" if decision.approve else "reject",
            decision.text if decision.text != draft.text else None,
            decision.note or None,
            reviewer,
            lineage,
            self._moment,
        )

    def _basis(self, id: str, kind: str) -> str:
        """The lineage hash that a draft would get today. It is empty for a subject that is gone."""
        tables = self._graph.outline.tables
        table_id = id if id in tables else parent_id(id)
        if table_id not in tables or not (own := self._graph.lineage([table_id]).get(id)):
            return ""
        if kind in (TextKind.COLUMN, TextKind.TABLE):
            return basis_of(tables[table_id], own.fingerprint, own.documentation)
        return own.fingerprint

    def _new_draft(self, id: str, kind: str, text: str, author: str) -> Draft:
        suggestion = Suggestion(id, kind, self._basis(id, kind), text, author)
        draft = new_draft(suggestion, self.history.next_version(id, kind))
        draft = draft._replace(created_at=self._moment)  # By which an undo knows to discard it.
        self._drafts[draft.description_id] = draft
        return draft

    def _refuse_unknown(self, decision: Decision) -> Text:
        id, drafts = decision.description_id, self.history.drafts
        if any(orphan.description_id == id for orphan in read_orphans(self._store)):
            raise InputError(
                f"{decision.place}The decision {id} is orphaned. Nothing was changed. "
                "Use `lineage review attach` or `lineage review discard`."
            )
        problem = (
            f"The draft {id} for {drafts[id].subject_id} is no longer current"
            if id in drafts
            else f"There is no draft with the id '{id}'"
        )
        raise InputError(
            f"{decision.place}{problem}. Nothing was changed. `lineage review list` shows the ids."
        )


def check_words(note: str | None, reviewer: str) -> None:
    _checked(Decision("", True, note=note), "")
    if not reviewer.strip() or not reviewer.isprintable():
        raise InputError("The reviewer's name is empty, or is not text. Give one.")


def _checked(decision: Decision, kind: str) -> str | None:
    for words in (decision.text or "", decision.note or ""):
        if "\0" in words or words != words.encode(errors="replace").decode():
            raise InputError(f"{decision.place}The text holds bytes that are not text. Retype it.")
    if len(decision.note or "") > MAX_TEXT_LENGTH:
        raise InputError(f"{decision.place}The note is over {MAX_TEXT_LENGTH:,} characters.")
    if decision.text is None:
        return None
    text = decision.text.replace("\r\n", "\n").strip()
    if not text:
        raise InputError(
            f"{decision.place}The text is empty. If you want no text, reject the draft."
        )
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"{decision.place}The text is over {MAX_TEXT_LENGTH:,} characters.")
    if kind == TextKind.PII_CLASS and (text := text.lower()) not in VERDICTS:
        known = ", ".join(VERDICTS)
        raise InputError(
            f"{decision.place}'{text}' is not a class of personal data. Use one of: {known}."
        )
    return text
