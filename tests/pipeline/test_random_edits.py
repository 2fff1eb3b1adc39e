"""After any series of edits, a run that skips leaves the store that a full derivation would."""

import random
import shutil
from contextlib import suppress
from itertools import count

import pytest
from fivetran_lineage.pipeline.derive import stored
from fivetran_lineage.pipeline.sync import dbt
from fivetran_lineage.warehouses.duckdb import DuckDB

from tests.support.shop import TABLES, relation_of
from tests.support.teams import Team

FORMULAS = ["{}", "{}", "{}", "md5({}::text)", "{}::text || 'x'", "{} is null", "max({}) over ()"]
NAMES = ["phone", "email", "code", "total", "label", "ssn", "note", "rank"]


class Killed(BaseException):
    pass


class Edits:
    """Each public method is one thing that happens to a team's projects."""

    def __init__(self, dice, teams, monkeypatch):
        self._dice, self._teams, self._monkeypatch = dice, teams, monkeypatch
        self._numbers, self.team = count(), teams[0]

    def _models(self):
        return [model for team in self._teams for model in team.models]

    def _model(self):
        return self._dice.choice(self.team.models)

    def _name(self):
        return f"{self._dice.choice(NAMES)}_{next(self._numbers)}"

    def _model_name(self):
        """Most are steps, whose columns are used only if something further on uses them."""
        number = next(self._numbers)
        return f"int_m{number}" if number % 3 else f"m{number}"

    def _readers(self, model):
        """Those that see its columns, directly or through stars."""
        direct = [each for each in self._models() if each.parent is model]
        return direct + [r for each in direct if each.is_star for r in self._readers(each)]

    def add_model(self):
        dice, core = self._dice, self._teams[0]
        parent = dice.choice([None, *core.models, *self.team.models][-4:])
        model = self.team.add(self._model_name(), parent)
        model.is_star = dice.random() < 0.3
        for _ in range(3):
            model.columns[self._name()] = (dice.choice(FORMULAS), dice.choice(model.inputs))

    def drop_model(self):
        if len(self.team.models) > 2 and not self._readers(model := self._model()):
            self.team.models[:] = [each for each in self.team.models if each is not model]

    def rename_model(self):
        self._model().name = self._model_name()

    def move_model(self):
        self._model().schema = self._dice.choice(["main", "marts"])

    def rename_column(self):
        model, new = self._model(), self._name()
        old = self._dice.choice(list(model.columns))
        model.columns = {new if name == old else name: how for name, how in model.columns.items()}
        for reader in self._readers(model):
            items = reader.columns.items()
            reader.columns = {n: (how, new if read == old else read) for n, (how, read) in items}
            reader.where = reader.where.replace(f" {old} ", f" {new} ")

    def drop_column(self):
        """Its readers may be left broken."""
        if len((model := self._model()).columns) > 1:
            del model.columns[self._dice.choice(list(model.columns))]

    def change_formula(self):
        model, dice = self._model(), self._dice
        model.columns[dice.choice([*model.columns])] = (
            dice.choice(FORMULAS),
            dice.choice(model.inputs),
        )

    def change_filter(self):
        model = self._model()
        model.where = self._dice.choice(
            ["", f"where {self._dice.choice(model.inputs)} is not null"]
        )

    def document(self):
        model = self._model()
        model.description = self._dice.choice(["", "Ours."])
        model.meta = {
            self._dice.choice(model.outputs): {"pii": self._dice.choice(["health", False])}
        }

    def comment(self):
        column = self._dice.choice(["id", "email_address", "data"])
        self.team.shop.execute(f"comment on column shop.customers.{column} is '{self._name()}'")

    def build(self):
        for model in self.team.models:
            with suppress(Exception):  # As dbt goes on after a model that fails.
                self.team.build(model)

    def decide(self):
        team, dice = self.team, self._dice
        waiting = [r for r in team.shop.rows("lineage__review_queue") if r["status"] != "orphaned"]
        if waiting and dice.random() < 0.5:
            verb = dice.choice([["reject"], ["edit", "--text", self._name()]])
            team.lineage("review", verb[0], dice.choice(waiting)["description_id"], *verb[1:])
        else:
            team.lineage("review", "approve", "--all")

    def mark(self):
        column = self._dice.choice(self.team.shop.rows("lineage__columns"))["column_id"]
        self.team.lineage("review", "pii", column, self._dice.choice(["name", "none"]))

    def kill_a_run(self):
        self.change_formula()
        left, real = count(self._dice.randrange(5, 60), -1), DuckDB.query

        def query(warehouse, *given):
            if next(left) <= 0:
                raise Killed
            return real(warehouse, *given)

        with self._monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(DuckDB, "query", query)
            self.team.lineage("run")

    def switch_project(self):
        self.team = self._teams[self.team is self._teams[0]]


KINDS = sorted(name for name in vars(Edits) if not name.startswith("_"))


def run_in_small_steps(team, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(dbt, "BATCH_NODES", 3)
        patch.setattr(stored, "BATCH_COLUMNS", 25)
        patch.setattr(stored, "AHEAD_COLUMNS", 0)
        team.lineage("run")


def differences(before, after):
    lines = (
        f"{'+' if row in after[name] else '-'} {name} {row}"
        for name in before
        for row in set(before[name]) ^ set(after[name])
    )
    return "\n".join(sorted(lines))


def lineage_of(shop):
    reach = {tuple(row.values())[4:] for row in shop.rows("lineage__end_to_end")}
    return shop.edges(), reach


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_skipping_equals_deriving_everything(shop, built_shop, tmp_path, monkeypatch, seed):
    dice, core = random.Random(seed), Team(shop)
    teams = [core, core.beside(tmp_path / "mail", "mail", ["source", "stub", "ref"][seed % 3])]
    edits = Edits(dice, teams, monkeypatch)
    for _ in teams:
        for _ in range(4):
            edits.add_model()
        edits.build()
        edits.team.lineage("run")
        edits.switch_project()
    done = []
    for kind in dice.sample(KINDS, len(KINDS)) + dice.choices(KINDS, k=10 * bool(seed)):
        done.append(kind)
        getattr(edits, kind)()
        run_in_small_steps(edits.team, monkeypatch)
        skipping = shop.everything()
        edits.team.lineage("run", "--no-cache")
        assert not (found := differences(skipping[0], shop.everything()[0])), f"{done}\n{found}"
        assert shop.comments() == skipping[1], done

    # A store that has seen none of this gives the same lineage.
    for team in (*teams, core):
        team.lineage("sync")
    found = lineage_of(shop)
    pristine = shutil.copy(built_shop.warehouse, tmp_path / "pristine.duckdb")
    shop.execute(f"attach '{pristine}'", *_restoring(), "detach pristine")
    for team in teams:
        team.lineage("sync")
    assert lineage_of(shop) == found


def _restoring():
    for table in {relation_of(name)[0] for name in TABLES}:
        yield f"delete from {table}; insert into {table} from pristine.{table}"
