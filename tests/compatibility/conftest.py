import json

import pytest

from tests.compatibility.frozen import FORMATS, project_with_store
from tests.support.llm_server import LlmServer
from tests.support.once import built_once
from tests.support.shop import STORE, Shop


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Gives a format's frozen store, after the first `dbt build` of today's package."""

    def of(number):
        def build(folder):
            shop = project_with_store(folder, number)
            # As if a later release had added these. They hold nothing.
            shop.execute(f"drop table {STORE}.written_tags")
            shop.execute(f"alter table {STORE}.graph_columns drop column glossary_term")
            shop.dbt("build", "--exclude-resource-type", "test")

        return Shop.at(built_once(tmp_path_factory, f"format{number}", build))

    return of


@pytest.fixture(params=FORMATS, ids="format {}".format)
def number(request):
    return request.param


@pytest.fixture
def upgraded(built, number, tmp_path):
    return built(number).copy_to(tmp_path / "shop")


@pytest.fixture
def current(built, tmp_path):
    return built(FORMATS[-1]).copy_to(tmp_path / "shop")


@pytest.fixture
def ran(built, number, tmp_path, tmp_path_factory):
    """After the upgrade's last step, `lineage run`. Its report is in run.json."""

    def build(folder):
        shop, llm = built(number).copy_to(folder), LlmServer()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", f"{llm.url}/v1")
            patch.setenv("LINEAGE_MODEL", "scripted")
            shop.write("run.json", json.dumps(shop.lineage("run", "--format", "json").json))
        llm.stop()

    return Shop.at(built_once(tmp_path_factory, f"ran{number}", build)).copy_to(tmp_path / "ran")
