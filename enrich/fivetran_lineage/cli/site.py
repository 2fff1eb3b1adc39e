"""The command that writes the portal as one file."""

from pathlib import Path

import click

from fivetran_lineage.cli.options import Where, artifact_options, project_options
from fivetran_lineage.cli.output import print_json, say

FILE_NAME = "lineage.html"


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help=f"The file to write. The default is target/{FILE_NAME}.",
)
@project_options
@artifact_options
def site(
    where: Where,
    as_json: bool,
    output: Path | None,
    manifest: Path | None,
    catalog: Path | None,
    no_cache: bool,
) -> None:
    """Write the portal, a web page for browsing lineage, as one HTML file.

    The file opens from disk, and needs no server or network.
    """
    from fivetran_lineage.analysis import reading
    from fivetran_lineage.web.site import snapshot_of_files, snapshot_of_project, write_site

    files = reading.artifacts(manifest, catalog, no_cache)
    if manifest and files:
        snapshot, folder = snapshot_of_files(files), manifest.parent
    else:
        with where.open(read_only=True) as workspace:
            snapshot, folder = snapshot_of_project(workspace), workspace.project.target_dir
    path = output or folder
    path = path / FILE_NAME if path.is_dir() or not path.suffix else path
    write_site(snapshot, path)
    if as_json:
        print_json({"path": str(path)})
    else:
        say(f"Wrote {path}")
