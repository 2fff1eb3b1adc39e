"""The `policies` section of lineage.yml."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Self

from pydantic import BeforeValidator, field_validator, model_validator

from fivetran_lineage.settings.section import Name, Names, Section


def _share(value: object) -> float:
    written = re.fullmatch(r"(\d+(?:\.\d+)?) ?(%?)", str(value).strip())
    share = Decimal(written[1]) / (100 if written[2] else 1) if written else None
    if share is None or share > 1:
        raise ValueError("Write a share such as 95% or 0.95")
    return float(share)


def _day(value: object) -> date:
    if isinstance(value, datetime):
        return value.date()
    with suppress(ValueError):
        return date.fromisoformat(str(value).strip())
    raise ValueError("Write the day as YYYY-MM-DD")


Share = Annotated[float, BeforeValidator(_share)]


class Scope(Section):
    """The tables that a rule covers. With neither list, it covers them all."""

    schemas: Names = ()
    exposures: Names = ()


class NoClearPii(Scope):
    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        if not self.schemas and not self.exposures:
            raise ValueError("Say where, with `schemas` or `exposures`")
        return self


class AllowedRegions(Scope):
    regions: Names


class AllowedDestinations(Scope):
    #: With none, no destination may be sent personal data.
    destinations: Names = ()


class MinimumCoverage(Scope):
    traced: Share | None = None
    described: Share | None = None

    @model_validator(mode="after")
    def _sets_a_minimum(self) -> Self:
        if self.traced is None and self.described is None:
            raise ValueError("Set `traced` or `described`, as in `traced: 95%`")
        return self


class Rules(Section):
    no_clear_pii: NoClearPii | None = None
    allowed_regions: AllowedRegions | None = None
    allowed_destinations: AllowedDestinations | None = None
    retention_declared: Scope | None = None
    owner_present: Scope | None = None
    minimum_coverage: MinimumCoverage | None = None
    no_new_gaps: Scope | None = None
    no_blocked_values: Scope | None = Scope()


RULE_NAMES = tuple(Rules.model_fields)


class Waiver(Section):
    rule: Name
    subject: Name
    #: Narrows the waiver to what this exposure reads.
    exposure: Name | None = None
    reason: Name
    #: The last day on which it holds, in UTC.
    expires: Annotated[date, BeforeValidator(_day)]

    @field_validator("rule")
    @classmethod
    def _is_a_rule(cls, name: str) -> str:
        if name not in RULE_NAMES:
            choices = get_close_matches(name.lower(), RULE_NAMES, n=1) or RULE_NAMES
            raise ValueError(f"There is no rule `{name}`. Use {' or '.join(choices)}")
        return name


class PolicySettings(Rules):
    waivers: tuple[Waiver, ...] = ()

    @field_validator(*RULE_NAMES, mode="before")
    @classmethod
    def _switch(cls, value: object) -> object:
        """A rule that is named is on, unless it says `false`."""
        if value is False:
            return None
        if value is True or value is None:
            return {}
        if not isinstance(value, dict):
            raise ValueError("Write true, false, or its options, as in `schemas: [marts]`")
        return value

    @field_validator("waivers", mode="before")
    @classmethod
    def _list(cls, value: object) -> object:
        if value and not isinstance(value, list):
            raise ValueError("Write a list, in which each waiver starts with `- rule:`")
        return value or ()

    def enabled(self) -> dict[str, Scope]:
        return {name: rule for name in RULE_NAMES if (rule := getattr(self, name))}
