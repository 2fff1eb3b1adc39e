"""The command that serves the portal."""

import sys
from contextlib import suppress

import click

from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say
from fivetran_lineage.io.extras import needing_extra


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    help="The address to listen on. The default is 127.0.0.1. For one that other machines can "
    "reach, set up sign-in under `portal` in lineage.yml.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    default=8000,
    help="The port to listen on. The default is 8000, and 0 picks a free one.",
)
@project_options
def serve(where: Where, as_json: bool, host: str, port: int) -> None:
    """Serve the portal, a web page for browsing lineage and reviewing drafts, and its API."""
    from fivetran_lineage.settings.file import read_settings

    with needing_extra("web"):
        from fivetran_lineage.web.access.addresses import check_binding
        from fivetran_lineage.web.app import address_of, create_app, listen, run
        from fivetran_lineage.web.live import Live
    project = where.project()
    portal = read_settings(project.directory).portal
    check_binding(portal, host)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        app, address = create_app(Live(project), host), address_of(listener)
        token = app.state.gate.token
        entrance = f"{address}/?token={token}" if token else address
        if as_json:
            print_json({"url": portal.origin or entrance, "listening": address})
        else:
            public = f", for {portal.origin}" if portal.origin not in (None, address) else ""
            say(f"Serving at {entrance}{public} (Ctrl-C stops it)")
        sys.stdout.flush()  # Whoever started it may be waiting for the address on a pipe.
        run(app, listener)
