"""lineage.yml: optional settings beside dbt_project.yml. Secrets belong in the environment."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_our_yaml
from fivetran_lineage.settings.glossary import GlossarySettings
from fivetran_lineage.settings.ingest import IngestSettings
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.settings.notifications import NotificationSettings, SlackSettings
from fivetran_lineage.settings.policies import PolicySettings
from fivetran_lineage.settings.portal import PortalSettings
from fivetran_lineage.settings.publish import PublishSettings
from fivetran_lineage.settings.section import Section

FILE_NAME = "lineage.yml"
_POLICY_TAG = re.compile(r"projects/[^/]+/locations/[^/]+/taxonomies/\d+/policyTags/\d+")
_WANTED = {
    "model_type": "Write its options below it, as indented `key: value` lines",
    "dict_type": "Write indented `key: value` lines below it",
    "tuple_type": "Write a list, as in `[a, b]`",
}


class PiiSettings(Section):
    #: How many rows of each source table to read, to classify its columns by their values.
    sample_rows: int = Field(default=0, ge=0, le=100)


class FivetranSettings(Section):
    #: False traces the dbt project alone.
    enabled: bool = True
    #: For which tables to ask the API for all columns. Each call queries the live source.
    list_columns: Literal["none", "dbt_sources", "all"] = "none"
    #: Fivetran allows an account 5,000 such calls an hour, which is 83 a minute.
    column_requests_per_minute: float = Field(default=60, gt=0, le=80)
    #: By a connection's name, a dump of its source database's schema, for the comments in it.
    source_comments: dict[str, Path] = Field(default_factory=dict)


class ApplySettings(Section):
    #: False leaves sources and Fivetran's other tables as they are.
    sources: bool = True
    #: On BigQuery, the policy tag for each class of personal data. It restricts who reads a column.
    policy_tags: dict[str, str] = Field(default_factory=dict)

    @field_validator("policy_tags")
    @classmethod
    def _has_full_names(cls, tags: dict[str, str]) -> dict[str, str]:
        for tag in tags.values():
            if not _POLICY_TAG.fullmatch(tag):
                raise ValueError(
                    "Write each tag's full name, as in "
                    "projects/shop/locations/us/taxonomies/123/policyTags/456"
                )
        return tags


class Settings(Section):
    apply: ApplySettings = ApplySettings()
    fivetran: FivetranSettings = FivetranSettings()
    glossary: GlossarySettings = GlossarySettings()
    ingest: IngestSettings = IngestSettings()
    llm: LlmSettings = LlmSettings()
    notifications: NotificationSettings = NotificationSettings()
    policies: PolicySettings = PolicySettings()
    pii: PiiSettings = PiiSettings()
    #: By default a target named `prod` or `production`, or a profile's only DuckDB file.
    production_target: str | None = Field(default=None, min_length=1)
    publish: PublishSettings = PublishSettings()
    slack: SlackSettings = SlackSettings()
    portal: PortalSettings = PortalSettings()

    @field_validator("*", mode="before")
    @classmethod
    def _empty_section_has_defaults(cls, value: object, info: ValidationInfo) -> object:
        return {} if value is None and info.field_name != "production_target" else value


def read_settings(project_dir: Path) -> Settings:
    path = project_dir / FILE_NAME
    if not path.exists():
        return Settings()
    content = read_our_yaml(path)
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(Settings, error)}") from None


def explain(model: type[BaseModel], errors: ValidationError) -> str:
    # A misspelt key also makes the right one missing, and the misspelling is the cause.
    error = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    item = "".join(f" (item {part + 1})" for part in error["loc"] if isinstance(part, int))
    if error["type"] == "extra_forbidden":
        return f"there is no setting `{key}`{item}. {_hint(key, list(_keys(model)))}"
    if error["type"] == "missing":
        return f"`{key}`{item} is missing. Add it."
    problem = _WANTED.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"`{key}`{item} is wrong. {problem}."


def _hint(key: str, known: list[str]) -> str:
    parent, _, name = key.lower().rpartition(".")
    beside = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == parent}
    misspelt = [beside[near] for near in get_close_matches(name, beside, n=1)]
    misplaced = [each for each in known if each.rpartition(".")[2] == name]
    if misspelt and misspelt[0].rpartition(".")[2].startswith(name):
        misplaced = []
    if nearest := (misplaced if len(misplaced) == 1 else []) or misspelt:
        return f"Did you mean `{nearest[0]}`?"
    return f"There are: {', '.join(beside)}."


def _keys(annotation: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, about in annotation.model_fields.items():
            key = prefix + (about.alias or name)
            yield key
            yield from _keys(about.annotation, f"{key}.")
    for argument in get_args(annotation):
        yield from _keys(argument, prefix)
