"""The `publish` section of lineage.yml. Naming a catalog there has `lineage run` publish to it."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from fivetran_lineage.settings.policies import Share
from fivetran_lineage.settings.section import Name, Names, Section


def _numbered(place: str) -> str:
    if not place.partition(".")[0].isdecimal():
        raise ValueError("Write the data source's number, as in 7 or 7.DATABASE")
    return place


class CatalogSettings(Section):
    """What each catalog's settings derive from. All have defaults, so that a dry run needs none."""


class AtlanSettings(CatalogSettings):
    #: The qualified name of the warehouse's connection.
    connection: Annotated[str, StringConstraints(pattern=r"^default/[^/]+/[^/]+$")] | None = None
    #: For a Fivetran connection whose source Atlan crawls, the qualified name of that database.
    sources: dict[Name, Annotated[str, StringConstraints(pattern=r"^default(/[^/]+){3}$")]] = Field(
        default_factory=dict
    )


class OpenMetadataSettings(CatalogSettings):
    #: The database service that crawls the warehouse. By default, the warehouse's type.
    service: Name | None = None
    #: For a Fivetran connection whose source OpenMetadata crawls, its `service.database`.
    sources: dict[Name, Name] = Field(default_factory=dict)


class UnitySettings(CatalogSettings):
    #: For a database or a Fivetran connection that Unity Catalog has tables of, their catalog.
    catalogs: dict[Name, Name] = Field(default_factory=dict)
    #: The SQL warehouse that sets comments on those tables. With none, none are set.
    warehouse_id: Name | None = None


class DataHubSettings(CatalogSettings):
    #: These three as in the recipe of the crawler that reads the warehouse.
    env: Annotated[str, StringConstraints(pattern="^[A-Za-z_]+$", to_upper=True)] = "PROD"
    platform_instance: Name | None = None
    lowercase: bool = True
    #: By Fivetran connection, what comes before `schema.table` in its source's names.
    sources: dict[Name, str] = Field(default_factory=dict)


class Neo4jSettings(CatalogSettings):
    #: Where to write import files, instead of sending anything.
    folder: Name | None = None


class OpenLineageSettings(CatalogSettings):
    #: Where to append events, instead of sending them.
    file: Name | None = None
    #: The warehouse's, if other producers do not take it from the dbt profile.
    namespace: Name | None = None
    lowercase: bool = False
    #: By Fivetran connection, its source as `scheme://host:port/database`.
    sources: dict[Name, Annotated[str, StringConstraints(pattern=r"^\w+://[\w.:-]+(/.*)?$")]] = (
        Field(default_factory=dict)
    )
    #: Whether our `documentation` and `tags` may replace those of other producers.
    standard_facets: bool = False


class AlationSettings(CatalogSettings):
    #: The warehouse's number in Alation.
    data_source: Annotated[int, Field(gt=0, strict=True)] | None = None
    #: For a Fivetran connection whose source Alation crawls: its number, or NUMBER.DATABASE.
    sources: dict[Name, Annotated[Name, AfterValidator(_numbered)]] = Field(default_factory=dict)


class CollibraSettings(CatalogSettings):
    #: The warehouse's Edge connection.
    connection: Name | None = None
    #: For a Fivetran connection whose source Edge crawls: CONNECTION>DATABASE.
    sources: dict[Name, Name] = Field(default_factory=dict)
    #: It holds the assets that no crawler makes.
    community: Name = "dbt-fivetran-lineage"
    #: A folder for the files of a custom technical lineage.
    technical_lineage: Path | None = None


class HorizonSettings(CatalogSettings):
    #: ORGANIZATION-ACCOUNT, if the dbt profile names the account in another way.
    account: Name | None = None


class PublishSettings(Section):
    #: The dbt targets on which `lineage run` publishes. With none, it does on production.
    targets: Names = ()
    #: The share of what a catalog was sent that one run may retire.
    max_retired: Share = 0.2
    atlan: AtlanSettings | None = None
    datahub: DataHubSettings | None = None
    neo4j: Neo4jSettings | None = None
    openlineage: OpenLineageSettings | None = None
    openmetadata: OpenMetadataSettings | None = None
    unity: UnitySettings | None = None
    alation: AlationSettings | None = None
    collibra: CollibraSettings | None = None
    horizon: HorizonSettings | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _named_is_on(cls, value: object) -> object:
        return {} if value is None or value is True else value

    def catalogs(self) -> list[str]:
        return [name for name, value in self if isinstance(value, CatalogSettings)]
