import pytest

from tests.compatibility.frozen import FORMATS, project_with_store
from tests.support.once import built_once
from tests.support.shop import STORE, Shop


@pytest.fixture(scope="session")
def upgrade(tmp_path_factory):
    """Gives a copy of a format's frozen store, after the first `dbt build` of today's package."""

    def copy(number, root):
        def build(folder):
            shop = project_with_store(folder, number)
            # As if a later release had added these. Both tables are empty.
            shop.execute(f"drop table {STORE}.embeddings")
            shop.execute(f"alter table {STORE}.written_tags drop column tag_value")
            shop.dbt("build", "--exclude-resource-type", "test")

        return Shop.at(built_once(tmp_path_factory, f"format{number}", build)).copy_to(root)

    return copy


@pytest.fixture(params=FORMATS, ids="format {}".format)
def number(request):
    return request.param


@pytest.fixture
def upgraded(upgrade, number, tmp_path):
    return upgrade(number, tmp_path / "shop")


@pytest.fixture
def current(upgrade, tmp_path):
    return upgrade(FORMATS[-1], tmp_path / "shop")
