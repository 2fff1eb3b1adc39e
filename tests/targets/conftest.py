import pytest

from tests.support.targets import in_production


@pytest.fixture(scope="session")
def production(built_shop, tmp_path_factory):
    return in_production(built_shop, tmp_path_factory)


@pytest.fixture
def team(production, tmp_path):
    return production.copy_to(tmp_path / "team")
