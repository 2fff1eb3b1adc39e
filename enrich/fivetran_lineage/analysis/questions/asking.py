"""Answers a question with the language model if there is one, and by rules if not."""

from collections.abc import Sequence
from typing import NamedTuple

from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.by_rules import answer_by_rules
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.llm.endpoint import Llm
from fivetran_lineage.store.audit_log import Event

MAX_QUESTION_LENGTH = 2_000


class Outcome(NamedTuple):
    answer: Answer
    #: For the audit log.
    events: list[Event]
    warning: str | None = None


def ask(tools: Tools, llm: Llm, question: str, earlier: Sequence[Answer]) -> Outcome:
    if not 0 < len(question.strip()) <= MAX_QUESTION_LENGTH:
        raise InputError(f"Ask a question of 1 to {MAX_QUESTION_LENGTH:,} characters.")
    by_rules = answer_by_rules(tools, question, earlier[-1].subject if earlier else None)
    # A question is about names, so with those hidden a model could not help.
    if not llm.endpoint or llm.settings.hide_names:
        return Outcome(by_rules, [])
    from fivetran_lineage.analysis.questions.by_llm import Inquiry
    from fivetran_lineage.llm.client import BadReply, Client, EndpointError, Unavailable

    inquiry = Inquiry(tools, Client(llm.endpoint, llm.settings), llm.prompts["ask"])
    try:
        return Outcome(inquiry.answer(question, earlier), inquiry.events)
    except (BadReply, Unavailable, EndpointError) as fault:
        why = str(fault).rstrip(".")
        return Outcome(by_rules, inquiry.events, f"The LLM failed ({why}), so this is by rules.")
