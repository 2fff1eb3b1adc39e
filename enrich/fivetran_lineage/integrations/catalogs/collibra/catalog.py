"""Collibra. An import creates whatever it names, so each of Edge's assets is looked up first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from urllib.parse import quote

from more_itertools import sliced

from fivetran_lineage.glossary.catalogs.collibra import (
    BUSINESS_TERM,
    CREDENTIALS,
    ROOT,
    URL,
    Api,
    address,
)
from fivetran_lineage.integrations.catalogs.collibra import items as wanted
from fivetran_lineage.integrations.catalogs.collibra.imports import IMPORT, run_import
from fivetran_lineage.integrations.catalogs.collibra.items import (
    Names,
    Stage,
    write_technical_lineage,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.rich_text import THEIRS, is_ours
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import (
    PublishContext,
    Publisher,
    PublishReport,
    Request,
)
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import CollibraSettings

_IMPORTED_AT_ONCE, _DELETED_AT_ONCE = 50_000, 1_000
_MISSING = "Collibra has no such asset"
#: A command, and the changes that it carries out.
_Step = tuple[Json, Sequence[Change]]
#: From an asset's prefix and full name to what a command calls it.
_Identify = Callable[[list[str]], Json]


def publisher(context: PublishContext) -> Publisher:
    return _WithFiles(context, context.settings.publish.collibra or CollibraSettings())


class _WithFiles(Sender):
    def __init__(self, context: PublishContext, settings: CollibraSettings) -> None:
        super().__init__(context, "collibra", Collibra(settings))
        self._settings = settings

    def publish(self) -> PublishReport:
        report = super().publish()
        # Each time, since the folder may be new even if nothing else is.
        if path := self._settings.technical_lineage:
            folder = self._context.project.directory / path.expanduser()
            try:
                write_technical_lineage(folder, self._context.export, Names(self._settings))
            except InputError as error:
                report.errors.append(str(error))
        return report


class Collibra(DataCatalog):
    def __init__(self, settings: CollibraSettings) -> None:
        self._settings, self._community = settings, settings.community
        self._listed: dict[str, dict[str, Json]] = {}

    def destination(self) -> str | None:
        url = address()
        return url and f"{url} {self._community}"

    def items(self, export: Export) -> Iterable[Item]:
        return wanted.items(export, Names(self._settings))

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        """Names stand in for the ids that only Collibra knows."""
        stage = changes[0].stage
        is_deletion = changes[0].content is None and stage > Stage.COLUMN
        size = 1 if stage == Stage.TAG else _DELETED_AT_ONCE if is_deletion else _IMPORTED_AT_ONCE
        for batch in sliced(changes, size):
            if stage == Stage.TAG:
                request = _tag_request(batch[0], batch[0].latest["asset"][1])
            elif is_deletion:
                resource = "relations" if stage == Stage.RELATION else "attributes"
                request = Request("DELETE", f"{ROOT}/{resource}/bulk", [c.key for c in batch])
            else:
                steps = self._steps(batch, lambda asset: {"name": asset[1]})
                request = Request("POST", IMPORT, [command for command, _ in steps])
            yield Call(request, batch)

    def open(self) -> None:
        if not self._settings.connection:
            raise InputError(
                "Set `publish.collibra.connection` in lineage.yml to the name of the warehouse's "
                "Edge connection. The full name of each of its tables starts with that."
            )
        self._api = Api()

    def close(self) -> None:
        self._api.close()

    def send(self, call: Call) -> Outcome:
        stage = call.changes[0].stage
        with signed_in("Collibra", URL, CREDENTIALS):
            if stage == Stage.DOMAINS:
                return Outcome(self._import(self._steps(call.changes, self._identifier)))
            if stage <= Stage.COLUMN:
                return self._send_assets(call.changes)
            missing = {c.key: _MISSING for c in call.changes if not self._has_its_assets(c)}
            found = [change for change in call.changes if change.key not in missing]
            if stage == Stage.TAG:
                outcome = self._send_tags(found)
            elif call.request.method == "DELETE":
                outcome = self._delete(call.request.path, found)
            else:
                outcome = self._send_facts(found)
        # There is nothing to retire from an asset that has gone.
        return Outcome(
            outcome.rejected | (missing if call.changes[0].content else {}), outcome.kept
        )

    def _steps(self, changes: Sequence[Change], identify: _Identify) -> list[_Step]:
        stage = changes[0].stage if changes else None
        if stage == Stage.DOMAINS:
            return [(command, changes) for command in wanted.domain_commands(self._community)]
        if stage == Stage.RELATION:
            return _relation_steps(changes, identify)
        if stage == Stage.TEXT:
            return [
                (wanted.text_command(c.content, identify(c.content["asset"])), [c]) for c in changes
            ]
        return [(wanted.asset_command(change, self._community), [change]) for change in changes]

    def _send_assets(self, changes: Sequence[Change]) -> Outcome:
        steps: list[_Step] = []
        for command, (change,) in self._steps(changes, self._identifier):
            held = self._find(change.latest["asset"])
            if not held:
                steps += [(command, [change])] if change.content else []
            elif self._is_in_our_domain(held):
                if not change.content:
                    steps.append((command, [change]))
                elif held["status"]["name"] == "Obsolete":
                    revived = {"displayName": held["displayName"], "status": {"name": "Candidate"}}
                    steps.append((command | revived, [change]))
        rejected = self._import(steps)
        for _, (change,) in steps:
            self._listed.pop(change.latest["asset"][0], None)
        return Outcome(rejected)

    def _send_facts(self, changes: Sequence[Change]) -> Outcome:
        texts = [change for change in changes if change.stage == Stage.TEXT]
        # A term from a glossary of theirs is theirs to define.
        foreign = {c.key for c in texts if self._is_their_term(c.content["asset"])}
        kept = {c.key: THEIRS for c in texts if c.key not in foreign and not self._may_write(c)}
        free = [
            change for change in changes if change.key not in kept and change.key not in foreign
        ]
        return Outcome(self._import(self._steps(free, self._identifier)), kept)

    def _send_tags(self, changes: Sequence[Change]) -> Outcome:
        """Not by import, which would replace the asset's other tags."""
        for change in changes:
            method, path, body = _tag_request(change, self._id(change.latest["asset"]))
            self._api.ask(method, path, json=body)
        return Outcome()

    def _delete(self, path: str, changes: Sequence[Change]) -> Outcome:
        if ids := [each["id"] for change in changes for each in self._made_by_us(change)]:
            self._api.ask("DELETE", path, json=ids)
        return Outcome()

    def _made_by_us(self, change: Change) -> list[Json]:
        sent = change.previous
        if change.stage == Stage.TEXT:
            texts = [] if self._is_their_term(sent["asset"]) else self._texts(sent)
            return [text for text in texts if is_ours(text["value"], sent["text"])]
        ends = {"sourceId": self._id(sent["source"]), "targetId": self._id(sent["asset"])}
        found = self._api.find("relations", relationTypeId=sent["type"], **ends)
        # Our import was ignored if the relation was there already.
        return [relation for relation in found if relation["createdBy"] == self._user]

    def _may_write(self, change: Change) -> bool:
        sent = [each["text"] for each in (change.content, change.previous) if each]
        return all(is_ours(text["value"], *sent) for text in self._texts(change.content))

    def _texts(self, about: Json) -> list[Json]:
        asset_id = self._id(about["asset"])
        return list(self._api.find("attributes", assetId=asset_id, typeIds=about["type"]))

    def _import(self, steps: list[_Step]) -> dict[str, str]:
        refused = run_import(self._api, [command for command, _ in steps])
        return {c.key: why for position, why in refused.items() for c in steps[position][1]}

    @cached_property
    def _user(self) -> str:
        return str(self._api.ask("GET", f"{ROOT}/users/current")["id"])

    @cached_property
    def _our_domains(self) -> set[str]:
        return {
            domain["id"]
            for name in (wanted.SOURCES, wanted.TERMS)
            for domain in self._api.find("domains", name=name, nameMatchMode="EXACT")
            if domain["community"]["name"] == self._community
        }

    def _is_in_our_domain(self, held: Json) -> bool:
        return held["domain"]["id"] in self._our_domains

    def _is_their_term(self, asset: list[str]) -> bool:
        held = None if asset[0] else self._find(asset)
        return bool(held and not self._is_in_our_domain(held))

    def _has_its_assets(self, change: Change) -> bool:
        about = change.latest
        return all(self._find(about[end]) for end in ("asset", "source") if end in about)

    def _identifier(self, asset: list[str]) -> Json:
        return {"id": self._id(asset)}

    def _id(self, asset: list[str]) -> str:
        return str((self._find(asset) or {})["id"])

    def _find(self, asset: list[str]) -> Json | None:
        prefix, name = asset
        if prefix not in self._listed:
            self._listed[prefix] = self._assets(prefix) if prefix else self._terms()
        return self._listed[prefix].get(name if prefix else name.casefold())

    def _assets(self, prefix: str) -> dict[str, Json]:
        found = self._api.find("assets", name=prefix, nameMatchMode="START")
        return {asset["name"]: asset for asset in found}

    def _terms(self) -> dict[str, Json]:
        """Of several with one name, the last wins: one in use, and then one of theirs."""
        terms = sorted(
            self._api.find("assets", typeIds=BUSINESS_TERM),
            key=lambda t: (
                t["status"]["name"] != "Obsolete",
                not self._is_in_our_domain(t),
                t["id"],
            ),
        )
        names = ("displayName", "name")
        return {" ".join(t[n].split()).casefold(): t for t in terms for n in names if t.get(n)}


def _relation_steps(changes: Sequence[Change], identify: _Identify) -> list[_Step]:
    into = defaultdict(list)
    for change in changes:
        into[change.content["asset"][1]].append(change)
    steps: list[_Step] = []
    for each in into.values():
        context = [(c.content["type"], identify(c.content["source"])) for c in each]
        steps.append((wanted.relation_command(identify(each[0].content["asset"]), context), each))
    return steps


def _tag_request(change: Change, asset_id: str) -> Request:
    body = {"tagNames": [change.latest["tag"]]}
    path = f"{ROOT}/assets/{quote(asset_id, safe='')}/tags"  # A plan has the name for the id.
    return Request("POST" if change.content else "DELETE", path, body)
