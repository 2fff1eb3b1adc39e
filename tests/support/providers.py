"""Scripts for the LLM server that refuse what each provider refuses, in its own words.

They follow the providers' references, and their users' reports of the errors. Each takes a script
for the requests that it accepts.
"""

import re

from tests.support.llm_server import completion, failure

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
#: What each model here thinks before it writes.
REASONING_TOKENS = 6_000
_KNOWN = {"model", "messages", "tools", "response_format", "reasoning_effort"}
_KNOWN |= {"max_tokens", "max_completion_tokens"}


def _allowance(body):
    return body.get("max_completion_tokens") or body["max_tokens"]


def _schema(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema", {})


def _with_usage(answer, **usage):
    status, body, headers = answer
    return status, body | {"usage": {"prompt_tokens": 100, **usage}}, headers


def _unanswered_calls(body):
    called = [call["id"] for each in body["messages"] for call in each.get("tool_calls", ())]
    return called != [each["tool_call_id"] for each in body["messages"] if each["role"] == "tool"]


def _openais_refusal(body):
    schema = _schema(body)
    if unknown := body.keys() - _KNOWN:
        return f"Unknown parameter: '{min(unknown)}'."
    if _unanswered_calls(body):
        return "An assistant message with 'tool_calls' must be followed by tool messages."
    if schema and (schema["additionalProperties"] or schema["required"] != [*schema["properties"]]):
        return "Invalid schema for response_format: 'required' must list every key."
    is_json_mode = body.get("response_format") == {"type": "json_object"}
    if is_json_mode and "json" not in str(body["messages"]).lower():
        return "'messages' must contain the word 'json' in some form."
    return None


def _reasoning(request, accept):
    body = request.body
    spent = 0 if body.get("reasoning_effort") == "none" else REASONING_TOKENS
    is_starved = _allowance(body) <= spent
    used = min(spent, _allowance(body))
    details = {"completion_tokens_details": {"reasoning_tokens": used}}
    answer = completion("", "length") if is_starved else accept(request)
    return _with_usage(answer, completion_tokens=used, total_tokens=100 + used, **details)


def openai(request, accept):
    """As gpt-5.6."""
    body = request.body
    if "max_tokens" in body:
        return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if "tools" in body and body.get("reasoning_effort") != "none":
        return failure(
            400,
            "Function tools with reasoning_effort are not supported for gpt-5.6 in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'.",
        )
    return failure(400, why) if (why := _openais_refusal(body)) else _reasoning(request, accept)


def azure(request, accept):
    """As gpt-4o under the API version 2024-06-01, which writes 4,096 tokens at most."""
    body = request.body
    for name in body.keys() & {"max_completion_tokens", "reasoning_effort"}:
        return failure(400, f"Unrecognized request argument supplied: {name}")
    if _schema(body):
        return failure(
            400,
            "response_format value as json_schema is enabled only for api versions "
            "2024-08-01-preview and later",
        )
    if (asked := body["max_tokens"]) > 4096:
        return failure(
            400, f"max_tokens is too large: {asked}. This model supports at most 4096 tokens."
        )
    return failure(400, why) if (why := _openais_refusal(body)) else accept(request)


def _claudes_refusal(body):
    schemas = [_schema(body), *(tool["function"]["parameters"] for tool in body.get("tools", ()))]
    keys = (key for schema in schemas for key in schema.get("properties", ()))
    if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in keys):
        return "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
    if any(each["content"] == "" for each in body["messages"]):
        return "messages: text content blocks must be non-empty"
    return "tool_use ids were found without tool_result blocks" * _unanswered_calls(body)


def anthropic(request, accept):
    """It holds the reply to no schema, so the JSON comes in a code fence."""
    if why := _claudes_refusal(request.body):
        return failure(400, why)
    answer = accept(request)
    if "tools" not in request.body:
        message = answer[1]["choices"][0]["message"]
        message["content"] = f"```json\n{message['content']}\n```"
    return answer


def gemini(request, accept):
    """As Gemini 3, whose errors come in a list, and whose reasoning shows in the total alone."""
    body = request.body
    firsts = [each["tool_calls"][0] for each in body["messages"] if each.get("tool_calls")]
    why = "Reasoning cannot be turned off." * (body.get("reasoning_effort") == "none")
    if any(call.get("extra_content") != SIGNATURE for call in firsts):
        why = "Function call is missing a thought_signature in functionCall parts."
    if why:
        return 400, [{"error": {"code": 400, "message": why, "status": "INVALID_ARGUMENT"}}], {}
    is_starved = _allowance(body) <= REASONING_TOKENS
    answer = completion('{"the', "length") if is_starved else accept(request)
    for call in answer[1]["choices"][0]["message"].get("tool_calls", ())[:1]:
        call["extra_content"] = SIGNATURE
    total = 110 + min(REASONING_TOKENS, _allowance(body))
    return _with_usage(answer, completion_tokens=10, total_tokens=total)


def cortex(request, accept):
    """As its Claude models."""
    body = request.body
    if "max_tokens" in body:
        return failure(400, "max_tokens is deprecated in favor of max_completion_tokens")
    if body.get("response_format", {}).get("type") not in (None, "json_schema"):
        return failure(400, "unsupported response_format")
    return failure(400, why) if (why := _claudes_refusal(body)) else accept(request)
