import pytest

from tests.warehouses import sites

#: Each of these files imports its adapter.
collect_ignore = [f"test_{name}.py" for name in sites.PORTS if name not in sites.NAMES]


@pytest.fixture(scope="module", params=sites.NAMES)
def site(request, tmp_path_factory):
    with sites.running(request.param, tmp_path_factory.mktemp(request.param)) as running:
        yield running
