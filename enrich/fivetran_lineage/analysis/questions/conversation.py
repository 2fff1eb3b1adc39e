"""Answers questions about a project: with the language model if there is one, else by rules."""

import json
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fivetran_lineage.analysis.metadata import read_metadata
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.by_rules import answer_by_rules
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.llm.endpoint import Llm, chosen_llm
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.workspace.workspace import Workspace

MAX_QUESTION_LENGTH = 2_000
#: The last conversation, in dbt's target folder.
_FILE = "lineage_conversation.json"
_SECONDS_FRESH = 60


class Outcome(NamedTuple):
    answer: Answer
    #: For the audit log.
    events: list[Event]
    warning: str | None = None


def ask(tools: Tools, llm: Llm, question: str, earlier: Sequence[Answer]) -> Outcome:
    if not 0 < len(question.strip()) <= MAX_QUESTION_LENGTH:
        raise InputError(f"Ask a question of 1 to {MAX_QUESTION_LENGTH:,} characters.")
    # A question is about names, so with those hidden a model could not help.
    if not llm.endpoint or llm.settings.hide_names:
        return Outcome(answer_by_rules(tools, question, earlier), [])
    from fivetran_lineage.analysis.questions.by_llm import Inquiry
    from fivetran_lineage.llm.client import BadReply, Client, EndpointError, Unavailable

    inquiry = Inquiry(tools, Client(llm.endpoint, llm.settings), llm.prompts["ask"])
    try:
        return Outcome(inquiry.answer(question, earlier), inquiry.events)
    except (BadReply, Unavailable, EndpointError) as fault:
        why, by_rules = str(fault).rstrip("."), answer_by_rules(tools, question, earlier)
        return Outcome(
            by_rules,
            inquiry.events,
            f"The LLM failed ({why}), so this answer comes from built-in rules.",
        )


class Conversation:
    def __init__(self, project: Project, continues: bool = False) -> None:
        self._project, self._path = project, project.target_dir / _FILE
        self._earlier: list[Answer] = []
        self._tools: Tools | None = None
        self._read_at, self._lock = 0.0, threading.Lock()
        with suppress(OSError, ValueError, TypeError):
            self._earlier = [
                Answer(*each) for each in json.loads(self._path.read_bytes())
            ] * continues

    def tools(self) -> Tools:
        """While dbt holds the warehouse, they answer from the last read."""
        with self._lock:
            if not self._tools or time.monotonic() - self._read_at > _SECONDS_FRESH:
                try:
                    with Workspace(self._project, read_only=True) as workspace:
                        self._tools = Tools(read_metadata(workspace.records))
                except LineageError:
                    if not self._tools:
                        raise
                self._read_at = time.monotonic()
            assert self._tools
            return self._tools

    def ask(self, question: str) -> Outcome:
        tools = self.tools()
        with Workspace(self._project) as workspace:
            llm = chosen_llm(workspace.settings.llm, workspace.project.directory)
            # Opened first: a prompt that could not be logged must not be sent.
            store = workspace.store if llm.endpoint else None
            outcome = ask(tools, llm, question, self._earlier)
            if store:
                record(store, outcome.events)
        self._earlier.append(outcome.answer)
        with suppress(OSError):
            self._path.write_text(json.dumps(self._earlier[-20:]))
        return outcome
