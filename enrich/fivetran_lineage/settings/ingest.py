"""The `ingest` section: the other systems that `lineage sync` reads."""

from pathlib import Path

from pydantic import Field, field_validator

from fivetran_lineage.settings.readers import KINDS
from fivetran_lineage.settings.section import Name, Section


class IngestSource(Section):
    """One origin of lineage."""

    kind: str
    #: A file or a folder. With none, the system's API is asked.
    path: Path | None = None
    #: Of its SQL, where it does not say. The default is the warehouse's.
    dialect: Name | None = None
    #: What completes a table's name, where it does not say.
    database: Name | None = None
    default_schema: Name | None = Field(default=None, alias="schema")

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"Use one of: {', '.join(KINDS)}")
        return kind


class IngestSettings(Section):
    sources: tuple[IngestSource, ...] = ()
    #: Another tool's connections or hosts that are the warehouse, each with `database[.schema]`.
    connections: dict[Name, Name] = Field(default_factory=dict)
    #: The warehouse's name for each database that other tools call something else.
    databases: dict[Name, Name] = Field(default_factory=dict)
