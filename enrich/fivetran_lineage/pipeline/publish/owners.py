"""Who is to hear of a notice, and at which address."""

from collections.abc import Iterable

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.publisher import PublishContext
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.notifications import Routes


class AddressBook:
    def __init__(self, context: PublishContext, messenger: str, routes: Routes) -> None:
        self._index, self._messenger, self._routes = context.index, messenger, routes
        self._listed = {name.casefold(): address for name, address in routes.owners.items()}
        self._owners: dict[str, list[Json]] = {}
        for node in context.records.manifest.users_nodes(
            "source", "seed", "model", "snapshot", "exposure"
        ):
            self._owners.setdefault(node.id, []).extend(context.records.manifest.owners_of(node))
        #: Each is said once, in the order found.
        self.warnings = dict.fromkeys(self._strangers())

    def recipients(self, concerns: Iterable[str]) -> dict[str, str]:
        """By address, the names of the owners there."""
        names: dict[str, set[str]] = {}
        for owner in (owner for id in concerns for owner in self._owners_of(id)):
            for address in self._addresses(owner):
                names.setdefault(address, set()).add(owner["name"])
        found = {address: ", ".join(sorted(each)) for address, each in names.items()}
        return found or {self._routes.default: ""}

    def _owners_of(self, id: str) -> list[Json]:
        if owners := self._owners.get(id):
            return owners
        exposures = self._index.readers_of(id, Kind.EXPOSURE)
        return [owner for each in exposures for owner in self._owners.get(each.table_id, [])]

    def _addresses(self, owner: Json) -> list[str]:
        for name in _names(owner):
            if name in self._listed:
                return [self._listed[name]]
        given = _texts(owner.get(self._messenger))
        for wrong in (each for each in given if not self._routes.is_address(each)):
            self.warnings[
                f"The owner {owner['name']} has `{self._messenger}: {wrong}`, which was not used. "
                f"Write {self._routes.address[1]}."
            ] = None
        return list(filter(self._routes.is_address, given)) or [self._routes.default]

    def _strangers(self) -> list[str]:
        """A misspelt name would send that owner's notices to the default, unnoticed."""
        known = {name for each in self._owners.values() for owner in each for name in _names(owner)}
        return [
            f"`notifications.{self._messenger}.owners` names {name}, who owns nothing in dbt."
            for name in self._routes.owners
            if name.casefold() not in known
        ]


def _names(owner: Json) -> list[str]:
    return [
        text.casefold() for key in ("name", "email", "group") for text in _texts(owner.get(key))
    ]


def _texts(value: object) -> list[str]:
    return [str(each).strip() for each in (value if isinstance(value, list) else [value]) if each]
