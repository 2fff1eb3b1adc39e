"""Lets a language model answer by calling the tools. It writes no SQL, and its ids must exist."""

import inspect
import json
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call

from fivetran_lineage.analysis.questions.answers import Answer, ids_in
from fivetran_lineage.analysis.questions.tools import NAMES, Tools
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.llm.client import BadReply, Client, Exchange
from fivetran_lineage.llm.grounding import Context, Grounding
from fivetran_lineage.llm.prompts import Prompt
from fivetran_lineage.store.audit_log import Event

_MOST_REQUESTS, _MOST_CALLS_AT_ONCE, _TURNS_REMEMBERED = 8, 8, 6


class Inquiry:
    def __init__(self, tools: Tools, client: Client, prompt: Prompt) -> None:
        self._tools, self._client, self._prompt = tools, client, prompt
        #: Each request, for the audit log. It is filled even if there is no answer.
        self.events: list[Event] = []
        self._told: list[object] = []

    def answer(self, question: str, earlier: Sequence[Answer]) -> Answer:
        messages: list[Json] = [{"role": "system", "content": self._prompt.text}]
        for turn in earlier[-_TURNS_REMEMBERED:]:
            messages += [_said("user", turn.question), _said("assistant", turn.text)]
        messages.append(_said("user", question))
        self._told += [message["content"] for message in messages[1:]]
        was_corrected = False
        for _ in range(_MOST_REQUESTS):
            messages.append(reply := self._next(messages))
            if calls := reply.get("tool_calls"):
                messages += [self._result(call, number) for number, call in enumerate(calls)]
                continue
            text = str(reply["content"]).strip()
            cited, invented = self._check(text)
            if not invented and (earlier or len(self._told) > 1):
                return Answer(
                    question, text, cited, next(iter(cited), None), f"llm:{self._client.model}"
                )
            fault = (
                f"named {', '.join(invented)}, which no tool returned"
                if invented
                else "used no tool"
            )
            if was_corrected:
                raise BadReply(f"it {fault}")
            was_corrected = True
            messages.append(_said("user", f"You {fault}. Answer again, from the tools."))
        raise BadReply(f"it had no answer after {_MOST_REQUESTS} requests")

    def _check(self, text: str) -> tuple[list[str], list[str]]:
        graph = self._tools.index.graph
        cited, unknown = ids_in(text, graph)
        grounding = Grounding(
            (t.name for t in graph.tables.values()), (c.name for c in graph.columns.values())
        )
        told = Context([self._told, "Fivetran", [self._tools.index.name_of(id) for id in cited]])
        return cited, list(dict.fromkeys([*unknown, *grounding.unfounded(text, told)]))

    def _next(self, messages: list[Json]) -> Json:
        log: list[Exchange] = []
        try:
            return self._client.converse(messages, [self._declared(name) for name in NAMES], log)
        finally:
            self.events += [
                each.event(self._client.model, self._prompt.version, []) for each in log
            ]

    def _declared(self, name: str) -> Json:
        tool = getattr(self._tools, name)
        about = {"name": name, "description": inspect.getdoc(tool)}
        return {
            "type": "function",
            "function": about | {"parameters": TypeAdapter(tool).json_schema()},
        }

    def _result(self, call: Json, number: int) -> Json:
        name, result = call["function"]["name"], dict[str, Any]()
        try:
            if name not in NAMES or number >= _MOST_CALLS_AT_ONCE:
                raise InputError(f"Call up to {_MOST_CALLS_AT_ONCE} of: {', '.join(NAMES)}.")
            arguments = json.loads(call["function"]["arguments"] or "{}")
            result = validate_call(getattr(self._tools, name))(**arguments)
            self._told.append(result)
        except InputError as error:
            result = {"error": str(error)}
            self._told.append("")
        except (ValidationError, ValueError, TypeError):
            result = {"error": "The arguments do not fit the tool's parameters."}
        return {
            "role": "tool",
            "tool_call_id": call["id"],
            "content": json.dumps(result, default=str),
        }


def _said(role: str, text: str) -> Json:
    return {"role": role, "content": text}
