"""One chat completion with a structured reply, from any endpoint that speaks OpenAI's API."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import openai

from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.responses import WRONG_SHAPE, ResponseTooLong, limit_body, parse, storable
from fivetran_lineage.llm.endpoint import Endpoint
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store.audit_log import Event

#: The best first. Servers that lack one refuse it by name, and then get the next.
_FORMATS = ("json_schema", "json_object", "text")
_FORMAT_REFUSED = re.compile(r"response_format|json_schema|json_object|structured output", re.I)
_THROTTLED = re.compile(rb"throttl|rate.?limit|too many requests", re.I)
_TOKENS_PER_TEXT = 250
#: Reasoning models spend part of the allowance before they write. It grows only for those that
#: run out, since providers count all of it against a rate limit, and small models refuse much.
_SPARE_TOKENS = (2_000, 8_000, 32_000)
_TOO_MANY_TOKENS = re.compile(
    r"max_?(completion|output)?_?tokens.*(too large|exceed|at most|less than|maximum)"
    r"|context length.*in the completion",
    re.I | re.S,
)
_TOO_LONG = re.compile(r"context|too long|token count.*exceeds|max tokens of \d+ exceeded")
#: What a model keeps of its reasoning, and needs back with the results of its tools.
_REASONING = ("extra_content", "reasoning_details", "reasoning_content")
#: Far more than any allowance gives, and little enough for any warehouse to keep in the log.
_LONGEST_REPLY = 1_000_000


class EndpointError(LineageError):
    """No request can succeed: the key, the model or the address is wrong."""


class Unavailable(Exception):
    """This request failed, retries and all, but may succeed another time."""


class BadReply(Exception):
    """The model will not, or cannot, answer this request as it stands."""


class _Starved(BadReply):
    """The model spent its whole allowance on reasoning."""


class Throttled(Unavailable):
    """The endpoint asks for fewer requests."""


class Rejected(Unavailable):
    """The server calls the request invalid: for what it holds, or as it would any request."""


@dataclass
class Exchange:
    """What was sent, and what came back."""

    messages: str
    reply: str | None = None
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def event(self, model: str, prompt_version: str, subject_ids: Sequence[str]) -> Event:
        return Event(
            "prompt",
            subject_ids,
            {"error": self.error} if self.error else None,
            model=model,
            prompt_version=prompt_version,
            prompt=self.messages,
            reply=self.reply,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
        )

    def tokens(self, estimate: int) -> int:
        """Some servers do not count. None charges for a request that failed."""
        if self.input_tokens is None:
            return 0 if self.error else estimate
        return self.input_tokens + (self.output_tokens or 0)


def _see_throttling(response: Any) -> None:
    """Snowflake Cortex throttles with status 400, which would never be tried again."""
    if response.status_code == 400 and _THROTTLED.search(response.read()):
        response.status_code = 429


def open_api(endpoint: Endpoint, settings: LlmSettings) -> openai.OpenAI:
    """It retries 408, 409, 429 and 5xx, backs off, and obeys a Retry-After that is short."""
    limit = partial(limit_body, seconds=settings.timeout_seconds)
    hooks: Any = {"response": [limit, _see_throttling]}
    options: dict[str, Any] = {
        "api_key": endpoint.key,
        "timeout": settings.timeout_seconds,
        "max_retries": settings.retries,
        # A redirect would take the prompts, and Azure's key, to another host.
        "http_client": openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False),
    }
    if version := endpoint.azure_version:
        return openai.AzureOpenAI(azure_endpoint=endpoint.url or "", api_version=version, **options)
    return openai.OpenAI(base_url=endpoint.url or "https://api.openai.com/v1", **options)


class Client:
    def __init__(self, endpoint: Endpoint, settings: LlmSettings) -> None:
        self.model = endpoint.model
        self._format = _FORMATS[0]
        self._limit_name = "max_completion_tokens"
        self._spare_tokens = _SPARE_TOKENS[0]
        #: The allowance is halved whenever the server calls it too large.
        self._most_tokens: int | None = None
        self._may_reason_with_tools = True
        self._api = open_api(endpoint, settings)

    def ask(
        self, prompt: str, facts: object, keys: Sequence[str], log: list[Exchange]
    ) -> dict[str, object]:
        """Asks for a JSON object with a text under each key. Its contents are not yet checked."""
        messages = [
            {"role": "system", "content": prompt},
            {"role": "user", "content": json.dumps(facts, ensure_ascii=False)},
        ]
        return self._exchange(messages, keys, None, _object_in, log)

    def converse(
        self, messages: Sequence[object], tools: object, log: list[Exchange]
    ) -> dict[str, Any]:
        """The model's next message: some text, or calls of tools."""
        return self._exchange(messages, (), tools, _message_in, log)

    def _exchange(
        self,
        messages: object,
        keys: Sequence[str],
        tools: object,
        read: Callable[[Any], dict[str, Any]],
        log: list[Exchange],
    ) -> dict[str, Any]:
        while True:
            exchange, spare = Exchange(json.dumps(messages, ensure_ascii=False)), self._spare_tokens
            log.append(exchange)
            try:
                completion = self._complete_adapting(messages, keys, tools)
                _note(completion, exchange)
                return read(completion)
            except (BadReply, Unavailable, EndpointError) as fault:
                exchange.error = str(fault)
                more = next((each for each in _SPARE_TOKENS if each > spare), None)
                if not isinstance(fault, _Starved) or not more or self._most_tokens:
                    raise
                self._spare_tokens = max(self._spare_tokens, more)

    def _complete_adapting(self, messages: Any, keys: Sequence[str], tools: object) -> object:
        while True:
            options = self._options(keys, tools)
            try:
                return self._api.chat.completions.create(
                    model=self.model, messages=messages, **options
                )
            except openai.APIStatusError as error:
                if not self._adapt(error, options):
                    raise self._translate(error) from None
            except openai.APITimeoutError:
                raise Unavailable("the request timed out") from None
            except openai.APIConnectionError:
                raise Unavailable("the endpoint cannot be reached") from None
            except ResponseTooLong as error:
                raise Unavailable(str(error)) from None
            except (openai.APIError, *WRONG_SHAPE):
                raise Unavailable("the endpoint's answer is not a chat completion") from None

    def ping(self, log: list[Exchange]) -> None:
        """Raises as `ask` does, for a request with nothing in it to object to."""
        self.ask('Reply with the JSON object {"status": "ok"}.', {}, ["status"], log)

    def _options(self, keys: Sequence[str], tools: object) -> dict[str, Any]:
        allowance = self._spare_tokens + _TOKENS_PER_TEXT * len(keys)
        options: dict[str, Any] = {self._limit_name: min(allowance, self._most_tokens or allowance)}
        if tools:
            options["tools"] = tools
            options |= {} if self._may_reason_with_tools else {"reasoning_effort": "none"}
        elif self._format == "json_schema":
            options["response_format"] = {"type": "json_schema", "json_schema": _schema(keys)}
        elif self._format == "json_object":
            options["response_format"] = {"type": "json_object"}
        return options

    def _adapt(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Changes the parameter that the server names. A model's name cannot tell what it takes."""
        if error.status_code not in (400, 422):
            return False
        allowance = sent.get("max_completion_tokens") or sent["max_tokens"]
        format = sent.get("response_format", {}).get("type")
        if _TOO_MANY_TOKENS.search(str(error.body)):
            if allowance <= _SPARE_TOKENS[0]:
                return False
            self._most_tokens = max(allowance // 2, _SPARE_TOKENS[0])
        elif "max_completion_tokens" in sent and "max_completion_tokens" in str(error.body):
            self._limit_name = "max_tokens"
        elif "tools" in sent and "reasoning_effort" in str(error.body):
            self._may_reason_with_tools = False
            return "reasoning_effort" not in sent
        elif format and _FORMAT_REFUSED.search(str(error.body)):
            self._format = _FORMATS[_FORMATS.index(format) + 1]
        else:
            return False
        return True

    def _translate(self, error: openai.APIStatusError) -> Exception:
        # The server's own words are left out, since some repeat the key or the prompt.
        status = error.status_code
        # Gemini answers a bad key with 400, and Anthropic an empty account.
        if status in (401, 403) or (
            status == 400 and re.search("valid API key|key not valid", str(error.body))
        ):
            return EndpointError(
                f"The LLM endpoint refused the key (HTTP {status}). Check the key."
            )
        if status == 404 or (status == 400 and "unknown model" in str(error.body)):
            return EndpointError(
                f"The LLM endpoint has no model '{self.model}' (HTTP {status}). "
                "Check LINEAGE_MODEL, and the path in OPENAI_BASE_URL, which is most often /v1."
            )
        if (
            error.code == "insufficient_quota"
            or status == 402
            or "credit balance" in str(error.body)
        ):
            return EndpointError("The LLM account has no quota left. Add credit, then run again.")
        if error.code == "content_filter":
            return BadReply("the endpoint's content filter refused it")
        if status == 413 or (status == 400 and _TOO_LONG.search(str(error.body))):
            return BadReply("it is too long for the model")
        if status == 429:
            return Throttled("the endpoint throttled it (HTTP 429)")
        if status in (400, 422):
            return Rejected(f"the endpoint rejected it (HTTP {status})")
        return Unavailable(f"the endpoint answered HTTP {status}")


def _schema(keys: Sequence[str]) -> dict[str, object]:
    texts = {
        "type": "object",
        "properties": {key: {"type": "string"} for key in keys},
        "required": list(keys),
        "additionalProperties": False,
    }
    return {"name": "texts", "strict": True, "schema": texts}


def _note(completion: Any, exchange: Exchange) -> None:
    """Compatible servers leave out, or garble, any part of a completion."""
    with suppress(AttributeError, IndexError, KeyError, TypeError):
        message = completion.choices[0].message
        reply = str(message.content or message.refusal or _calls_in(message) or "")
        exchange.reply = reply[:_LONGEST_REPLY]
    with suppress(*WRONG_SHAPE):
        exchange.input_tokens = max(0, int(completion.usage.prompt_tokens))
        exchange.output_tokens = max(0, int(completion.usage.completion_tokens))
        exchange.output_tokens += _hidden_tokens(completion.usage)


def _hidden_tokens(usage: Any) -> int:
    """Gemini bills its reasoning, and counts that in the total alone."""
    return max(0, int(usage.total_tokens - usage.prompt_tokens - usage.completion_tokens))


def _has_reasoned(completion: Any, text: str) -> bool:
    with suppress(*WRONG_SHAPE):
        if (
            _hidden_tokens(completion.usage)
            or completion.usage.completion_tokens_details.reasoning_tokens
        ):
            return True
    return not text.strip() or "<think>" in text


def _reasoning_in(part: Any) -> dict[str, object]:
    return {name: value for name in _REASONING if (value := getattr(part, name, None))}


def _calls_in(message: Any) -> list[dict[str, object]]:
    return [
        {
            "id": c.id,
            "type": "function",
            "function": {"name": c.function.name, "arguments": c.function.arguments},
            **_reasoning_in(c),
        }
        for c in message.tool_calls or []
    ]


def _message_in(completion: Any) -> dict[str, Any]:
    text = _text_in(completion)
    try:
        # They are sent back with the next request, so they must be text that can be sent.
        message = completion.choices[0].message
        calls, reasoning = parse(json.dumps([_calls_in(message), _reasoning_in(message)]).encode())
    except WRONG_SHAPE:
        raise BadReply("its call of a tool cannot be read") from None
    if not calls and not text.strip():
        raise BadReply("the reply is empty")
    of_calls = {"tool_calls": calls, **reasoning} if calls else {}
    return {"role": "assistant", "content": text or None, **of_calls}


def _text_in(completion: Any) -> str:
    try:
        choice = completion.choices[0]
        reason, refusal, text = choice.finish_reason, choice.message.refusal, choice.message.content
    except (AttributeError, IndexError, KeyError, TypeError):
        raise Unavailable("the endpoint's answer is not a chat completion") from None
    if refusal or reason == "content_filter":
        raise BadReply("the model refused")
    if reason == "length" and _has_reasoned(completion, str(text or "")):
        raise _Starved("the reply was cut off while the model was reasoning")
    if reason == "length":
        raise BadReply("the reply was cut off")
    if len(text := str(text or "")) > _LONGEST_REPLY:
        raise Unavailable("the reply is far longer than was allowed")
    return storable(text).rpartition("</think>")[2]


def _object_in(completion: Any) -> dict[str, object]:
    # Without a schema to hold them, models wrap the object in a code fence or a sentence.
    text = _text_in(completion)
    try:
        return dict(json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False))
    except (ValueError, RecursionError):
        raise BadReply("the reply is not a JSON object") from None
