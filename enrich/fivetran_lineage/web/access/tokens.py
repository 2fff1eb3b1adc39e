"""Machines' tokens, from the environment."""

from collections.abc import Mapping
from hashlib import sha256
from hmac import compare_digest

from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.portal import GrantSettings
from fivetran_lineage.web.access.callers import Caller, grant_of

_SHORTEST = 32


class Tokens:
    def __init__(self, machines: Mapping[str, GrantSettings]) -> None:
        self._callers: dict[bytes, Caller] = {}
        for name, written in machines.items():
            variable = f"LINEAGE_TOKEN_{name.upper()}"
            token = read_variable(variable) or ""
            if len(token) < _SHORTEST:
                raise InputError(
                    f"Set {variable} to a token of at least {_SHORTEST} characters, "
                    "such as `openssl rand -hex 32` prints."
                )
            if self.holder(token):
                raise InputError(f"{variable} repeats another machine's token. Give each its own.")
            self._callers[_digest(token)] = Caller(f"token:{name}", (grant_of(written),))

    def holder(self, token: str) -> Caller | None:
        """Compares digests, and all of them, so that its time tells neither length nor place."""
        sent = _digest(token)
        found = [caller for known, caller in self._callers.items() if compare_digest(known, sent)]
        return found[0] if found else None


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()
