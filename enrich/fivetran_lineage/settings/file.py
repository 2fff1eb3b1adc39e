"""lineage.yml: optional settings beside dbt_project.yml. Secrets belong in the environment."""

from pathlib import Path

from pydantic import ValidationError, field_validator

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_our_yaml
from fivetran_lineage.settings.explain import explain
from fivetran_lineage.settings.glossary import GlossarySettings
from fivetran_lineage.settings.ingest import IngestSettings
from fivetran_lineage.settings.job import ApplySettings, FivetranSettings, PiiSettings
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.settings.notifications import NotificationSettings
from fivetran_lineage.settings.policies import PolicySettings
from fivetran_lineage.settings.portal import PortalSettings
from fivetran_lineage.settings.publish import PublishSettings
from fivetran_lineage.settings.section import Section
from fivetran_lineage.settings.slack import SlackSettings

FILE_NAME = "lineage.yml"


class Settings(Section):
    apply: ApplySettings = ApplySettings()
    fivetran: FivetranSettings = FivetranSettings()
    glossary: GlossarySettings = GlossarySettings()
    ingest: IngestSettings = IngestSettings()
    llm: LlmSettings = LlmSettings()
    notifications: NotificationSettings = NotificationSettings()
    policies: PolicySettings = PolicySettings()
    pii: PiiSettings = PiiSettings()
    publish: PublishSettings = PublishSettings()
    slack: SlackSettings = SlackSettings()
    portal: PortalSettings = PortalSettings()

    @field_validator("*", mode="before")
    @classmethod
    def _empty_section_has_defaults(cls, value: object) -> object:
        return {} if value is None else value


def read_settings(project_dir: Path) -> Settings:
    path = project_dir / FILE_NAME
    if not path.exists():
        return Settings()
    content = read_our_yaml(path)
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(Settings, error)}") from None
