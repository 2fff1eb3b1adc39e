"""The objects of exports, and each mapping as a flat set of steps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

#: A step's name and its port's, in lower case.
Port = tuple[str, str]
_DEEPEST_MAPPLET = 8


@dataclass
class Step:
    name: str
    #: As in "source definition" or "lookup procedure".
    type: str
    #: None if the export lacks it.
    definition: Element | None
    #: The definition's, under the instance's, under the session's. Names are in lower case.
    settings: dict[str, str]
    #: What the names of the steps of its mapplet start with.
    prefix: str = ""
    connection: str = ""
    connection_type: str = ""

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def ports(self) -> list[Element]:
        return self.children("TRANSFORMFIELD")

    def children(self, tag: str) -> list[Element]:
        return [] if self.definition is None else list(self.definition.iter(tag))

    def get(self, name: str) -> str:
        return "" if self.definition is None else self.definition.get(name, "")

    def setting(self, *names: str) -> str:
        return next((value for name in names if (value := self.settings.get(name))), "")


@dataclass
class Run:
    """A mapping as one session runs it."""

    path: tuple[str, ...]
    steps: dict[str, Step] = field(default_factory=dict)
    #: The port that feeds each connected port.
    feeds: dict[Port, Port] = field(default_factory=dict)
    #: The session's settings, and the defaults of parameters, by lower-case name.
    settings: dict[str, str] = field(default_factory=dict)


class Export:
    """Files are pooled, since a shortcut or a session may point into another."""

    def __init__(self) -> None:
        self._objects: dict[tuple[str, str, str], list[Element]] = defaultdict(list)
        self._mappings: dict[tuple[str, str], tuple[Path, Element]] = {}
        self._sessions: dict[tuple[str, str], dict[str, Element]] = defaultdict(dict)

    def add(self, path: Path, root: Element) -> None:
        for folder in list(root.iter("FOLDER")) or [root]:
            name = folder.get("NAME", "default")
            for each in folder:
                self._objects[name, each.tag, name_of(each).lower()].append(each)
            for each in folder.iter("MAPPING"):
                self._mappings[name, name_of(each)] = (path, each)
            for each in folder.iter("SESSION"):
                self._sessions[name, each.get("MAPPINGNAME", "")][name_of(each)] = each

    def runs(self) -> Iterator[tuple[Path, Run]]:
        for (folder, name), (path, mapping) in self._mappings.items():
            sessions = self._sessions[folder, name]
            for session_name, session in sessions.items() or [("", Element("SESSION"))]:
                # Two sessions may load different tables, so their steps are kept apart.
                run = Run((folder, name, session_name) if len(sessions) > 1 else (folder, name))
                self._flatten(run, folder, mapping, "")
                _apply(session, run)
                yield path, run

    def _flatten(self, run: Run, folder: str, body: Element, prefix: str) -> None:
        for each in body.findall("MAPPINGVARIABLE"):
            run.settings[name_of(each).lower()] = each.get("DEFAULTVALUE", "")
        inner: dict[Port, Port] = {}
        own = {name_of(each).lower(): each for each in body.findall("TRANSFORMATION")}
        keys: dict[tuple[str, str], str] = {}
        for instance in _instances(body):
            name = prefix + name_of(instance)
            home, definition = self._definition(folder, own, instance)
            is_mapplet = definition is not None and definition.tag == "MAPPLET"
            if definition is not None and is_mapplet and prefix.count(".") < _DEEPEST_MAPPLET:
                self._flatten(run, home, definition, f"{name}.")
                inner |= _mapplet_ports(name.lower(), definition)
                continue
            step = _step(name, instance, definition, prefix)
            # A source and a target may have one name.
            key = f"{step.key} (target)" if step.type == "target definition" else step.key
            run.steps[key] = step
            keys[step.key, step.type] = key
        for each in body.findall("CONNECTOR"):
            start, end = (
                ((prefix + each.get(f"{side}INSTANCE", "")).lower(), each.get(f"{side}FIELD", ""))
                for side in ("FROM", "TO")
            )
            start, end = (start[0], start[1].lower()), (end[0], end[1].lower())
            end = (keys.get((end[0], "target definition"), end[0]), end[1])
            run.feeds[inner.get(end, end)] = inner.get(start, start)

    def _definition(
        self, folder: str, own: dict[str, Element], instance: Element
    ) -> tuple[str, Element | None]:
        name = (instance.get("TRANSFORMATION_NAME") or name_of(instance)).lower()
        kind = (instance.get("TRANSFORMATION_TYPE", instance.get("TYPE", ""))).upper()
        kind = kind.removesuffix(" DEFINITION")
        tag = kind if kind in ("SOURCE", "TARGET", "MAPPLET") else "TRANSFORMATION"
        if tag == "TRANSFORMATION" and name in own and instance.get("REUSABLE") != "YES":
            return folder, own[name]
        found = self._objects.get((folder, tag, name), [])
        for shortcut in [] if found else self._objects.get((folder, "SHORTCUT", name), []):
            home = shortcut.get("FOLDERNAME", folder)
            if found := self._objects.get(
                (home, tag, shortcut.get("REFOBJECTNAME", "").lower()), []
            ):
                folder = home
                break
        fitting = [each for each in found if each.get("DBDNAME") == instance.get("DBDNAME")]
        return folder, next(iter(fitting or found), own.get(name))


def name_of(element: Element) -> str:
    return element.get("NAME", "")


def _instances(body: Element) -> list[Element]:
    """Generated exports may name a step only in its definition or its connectors."""
    listed = body.findall("INSTANCE")
    named = {each.get(key) for each in listed for key in ("NAME", "TRANSFORMATION_NAME")}
    implied = {name_of(each): each.get("TYPE", "") for each in body.findall("TRANSFORMATION")}
    for each in body.findall("CONNECTOR"):
        for side, usual in (("FROM", "Source Definition"), ("TO", "Target Definition")):
            kind = each.get(f"{side}INSTANCETYPE", usual)
            implied.setdefault(each.get(f"{side}INSTANCE", ""), kind)
    return listed + [
        Element("INSTANCE", NAME=name, TRANSFORMATION_TYPE=kind)
        for name, kind in implied.items()
        if name not in named and not (kind == "Mapplet" and name == name_of(body))
    ]


def _step(name: str, instance: Element, definition: Element | None, prefix: str) -> Step:
    kind = instance.get("TRANSFORMATION_TYPE", instance.get("TYPE", ""))
    if definition is not None and definition.tag == "TRANSFORMATION":
        kind = definition.get("TYPE", kind)
    kind = kind.lower() + " definition" * (kind.upper() in ("SOURCE", "TARGET"))
    settings = {} if definition is None else _settings(definition)
    return Step(name, kind, definition, settings | _settings(instance), prefix)


def _mapplet_ports(key: str, mapplet: Element) -> dict[Port, Port]:
    """The port inside that each of a mapplet's own ports is."""
    ports = {}
    for kind in ("Input Transformation", "Output Transformation", "Mapplet"):
        for each in mapplet.findall(f"TRANSFORMATION[@TYPE='{kind}']"):
            for port in each.findall("TRANSFORMFIELD"):
                step = port.get("MAPPLETGROUP") if kind == "Mapplet" else name_of(each)
                name = port.get("REF_FIELD") or name_of(port)
                if step:
                    ports[key, name_of(port).lower()] = (f"{key}.{step}".lower(), name.lower())
    return ports


def _settings(element: Element) -> dict[str, str]:
    return {
        name_of(each).lower(): value
        for each in element
        if each.tag in ("TABLEATTRIBUTE", "ATTRIBUTE") and (value := each.get("VALUE", "").strip())
    }


def _apply(session: Element, run: Run) -> None:
    run.settings |= _settings(session)
    for each in session:
        key = each.get("SINSTANCENAME", "").lower()
        if each.get("TRANSFORMATIONTYPE") == "Target Definition" or key not in run.steps:
            key += " (target)"
        if step := run.steps.get(key):
            step.settings |= _settings(each)
            for used in each.findall("CONNECTIONREFERENCE"):
                step.connection = used.get("CONNECTIONNAME", "") or used.get("VARIABLE", "")
                step.connection_type = used.get("CONNECTIONSUBTYPE", "")
            if each.get("SUBTYPE") in ("File Reader", "File Writer"):
                step.connection_type = "Flat File"
