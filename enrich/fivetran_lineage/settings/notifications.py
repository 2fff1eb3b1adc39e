"""The `notifications` and `slack` sections of lineage.yml."""

import re
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from fivetran_lineage.settings.section import Name, Names, Section, as_list

Topic = Literal["violations", "schema_changes", "gaps", "reviews"]
TOPICS: tuple[Topic, ...] = get_args(Topic)


class Routes(Section):
    """Who hears what, through one messenger."""

    #: What an address looks like here, as a pattern and in words.
    address: ClassVar[tuple[str, str]]

    #: For whatever has no owner, or an owner without an address.
    default: str
    #: Addresses by an owner's name, email or dbt group.
    owners: dict[Name, str] = Field(default_factory=dict)
    send: Annotated[tuple[Topic, ...], BeforeValidator(as_list)] = TOPICS

    @classmethod
    def is_address(cls, text: str) -> bool:
        return text.isprintable() and bool(re.fullmatch(cls.address[0], text))

    @field_validator("default", mode="before")
    @classmethod
    def _checked(cls, value: object) -> str:
        if not isinstance(value, str) or not cls.is_address(value.strip()):
            raise ValueError(f"Write {cls.address[1]}")
        return value.strip()

    @field_validator("owners", mode="before")
    @classmethod
    def _each_checked(cls, owners: object) -> object:
        if not isinstance(owners, dict):
            return owners or {}
        for name, value in owners.items():
            if not isinstance(value, str) or not cls.is_address(value.strip()):
                raise ValueError(f"For {name}, write {cls.address[1]}")
        return {name: value.strip() for name, value in owners.items()}


class SlackRoutes(Routes):
    address = (r"#?[^\s#@<>,]{1,80}", 'a channel in quotes, such as "#data", or its id')


class EmailRoutes(Routes):
    address = (
        r"(?a)(?!.*=\?)[\w%+'&=/-]+(\.[\w%+'&=/-]+)*@[\w-]+(\.[\w-]+)*",
        "one plain address, such as data@example.com",
    )

    sender: str = Field(alias="from")

    @field_validator("sender", mode="before")
    @classmethod
    def _sender_checked(cls, value: object) -> str:
        return cls._checked(value)


class TicketRoutes(Routes):
    #: The resolutions that approve a ticket's drafts. With none, no ticket approves anything.
    approve_on: Names = ()

    @field_validator("approve_on")
    @classmethod
    def _means_done(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        refusal = r"won.?t|cannot|can.t|duplicate|declined|reject|cancel|^not? "
        if wrong := [name for name in names if re.search(refusal, name, re.IGNORECASE)]:
            raise ValueError(
                f"`{wrong[0]}` means that the work was not done, so it cannot count as an approval"
            )
        return names


class JiraRoutes(TicketRoutes):
    address = (r"[A-Z][A-Z0-9_]+", "a project's key in capitals, such as DATA")

    issue_type: Name = "Task"


class ServiceNowRoutes(TicketRoutes):
    address = (r"(?!(?i:javascript):).{1,80}", "the name of an assignment group")


class NotificationSettings(Section):
    #: The dbt targets on which `lineage run` notifies. With none, it does on production.
    targets: Names = ()
    slack: SlackRoutes | None = None
    email: EmailRoutes | None = None
    jira: JiraRoutes | None = None
    servicenow: ServiceNowRoutes | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _named_is_on(cls, value: object) -> object:
        return {} if value is None else value

    def messengers(self) -> dict[str, Routes]:
        return {name: routes for name, routes in self if isinstance(routes, Routes)}


class SlackUser(Section):
    role: Literal["viewer", "steward", "admin"]
    #: What the audit log calls them, beside their id.
    name: Name | None = None
    #: With none, they see all.
    schemas: Names = ()

    @model_validator(mode="before")
    @classmethod
    def _a_word_is_the_role(cls, value: object) -> object:
        return {"role": value} if isinstance(value, str) else value


class SlackSettings(Section):
    #: By member id, since anyone can change their display name.
    users: dict[str, SlackUser] = Field(default_factory=dict)

    @field_validator("users", mode="before")
    @classmethod
    def _by_member_id(cls, users: object) -> object:
        for id in users if isinstance(users, dict) else ():
            if not re.fullmatch(r"[UW][A-Z0-9]+", str(id)):
                raise ValueError(f"For {id}, write their member id, such as U012AB3CD")
        return users or {}

    @property
    def has_stewards(self) -> bool:
        return any(user.role != "viewer" for user in self.users.values())
