"""Which stores this release may open: see docs/compatibility.md."""

from fivetran_lineage import __version__
from fivetran_lineage.io.errors import InputError

#: The package's macro `store_format` has the same number.
FORMAT = 2
BUILD_IT = "Run `dbt build --select package:fivetran_lineage`."


def require_known_format(found: int | None) -> None:
    if found and found > FORMAT:
        raise InputError(
            f"The store has format {found}, and this release reads format {FORMAT}. "
            "The store was not changed. Upgrade dbt-fivetran-lineage."
        )


def require_todays_format(found: int | None) -> None:
    if found != FORMAT:
        raise InputError(f"The store is not yet of format {FORMAT}. {BUILD_IT}")


def require_same_release(package_version: str | None) -> None:
    """The package makes the store's tables and views, and only a patch release keeps them all."""
    if package_version and package_version.split(".")[:2] != __version__.split(".")[:2]:
        raise InputError(
            f"The dbt package was last built at version {package_version}, and this command is "
            f"{__version__}. The store was not changed. Install the same release of both, then run "
            "`dbt deps` and `dbt build --select package:fivetran_lineage`."
        )
