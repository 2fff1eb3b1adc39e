"""Which language model the environment names, if any, with its settings and prompts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.io.environment import read_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.llm.prompts import Prompt, read_prompts
from fivetran_lineage.settings.llm import LlmSettings


@dataclass(frozen=True)
class Endpoint:
    model: str
    key: str = field(repr=False)
    #: None is OpenAI's own API.
    url: str | None
    #: Set for Azure's dated API, in which `model` names a deployment.
    azure_version: str | None = None


def endpoint_from_environment(switch: str = "LINEAGE_MODEL") -> Endpoint | None:
    """`switch` names the model: a key that is set for other tools sends nothing by itself."""
    model = read_variable(switch)
    if not model:
        return None
    url = read_url("OPENAI_BASE_URL")
    if not url and (azure := read_url("AZURE_OPENAI_ENDPOINT")):
        key = _need("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT is set", switch)
        if version := read_variable("OPENAI_API_VERSION"):
            return Endpoint(model, key, azure, version)
        return Endpoint(model, key, f"{azure.rstrip('/')}/openai/v1")
    if not url:
        return Endpoint(model, _need("OPENAI_API_KEY", f"{switch} is set", switch), None)
    # A local server needs no key, but the client insists on one.
    return Endpoint(model, read_variable("OPENAI_API_KEY") or "none", url)


def _need(name: str, why: str, switch: str) -> str:
    if value := read_variable(name):
        return value
    raise InputError(f"{why}, but {name} is not. Set it, or unset {switch} to use no LLM.")


class Llm(NamedTuple):
    #: None if the environment names no model.
    endpoint: Endpoint | None
    settings: LlmSettings
    prompts: dict[str, Prompt]
    #: Ask again where the model's last answer was of no use.
    retry_failed: bool = False


def chosen_llm(
    settings: LlmSettings, project_dir: Path, retry_failed: bool = False, **budget: int | None
) -> Llm:
    """`budget` holds limits that outrank those in lineage.yml."""
    given = {name: limit for name, limit in budget.items() if limit is not None}
    overrides = project_dir / settings.prompts_dir if settings.prompts_dir else None
    limited = settings.model_copy(update=given)
    return Llm(endpoint_from_environment(), limited, read_prompts(overrides), retry_failed)
