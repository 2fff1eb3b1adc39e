"""What to say when an optional dependency is missing."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from fivetran_lineage.io.errors import InputError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, error.name) from None


def missing_extra(extra: str, module: str | None) -> InputError:
    # The line names the extra's packages, and not ours: this project is on no index, and the
    # folder or wheel that it was installed from may be gone.
    if packages := _packages_of(extra):
        return InputError(
            f"The `{extra}` extra is not installed (there is no module {module}). "
            f"Add it to this environment: {shlex.join(['pip', 'install', *packages])}"
        )
    return InputError(f"There is no Python module {module}. Install it beside `lineage`.")


def _packages_of(extra: str) -> list[str]:
    from importlib.metadata import PackageNotFoundError, requires

    try:
        listed = [line.partition(";") for line in requires("dbt-fivetran-lineage") or []]
    except PackageNotFoundError:
        return []
    return [package for package, _, marker in listed if marker.strip() == f"extra == '{extra}'"]
