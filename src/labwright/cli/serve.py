"""The commands of the web app."""

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="By default, 8000.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. By default, 127.0.0.1.")
@click.option(
    "--runs",
    type=click.IntRange(min=0),
    default=2,
    metavar="N",
    help="Runs at a time in the server's own worker. By default, 2; with 0 it has none.",
)
@click.option("--admin-link", is_flag=True, help="Print a one-time link with which an admin sets a new password.")
def serve(port: int, host: str, runs: int, admin_link: bool) -> None:
    """Start the web app, for you or a team. It needs no set-up.

    Its settings are the table [server] of labwright.toml. See docs/server.md.
    """
    from labwright.web import server

    server.serve(host, port, runs, admin_link, click.echo)


@click.command()
@click.option("--runs", type=click.IntRange(min=1), default=2, metavar="N", help="Runs at a time. By default, 2.")
@click.option("--tied", is_flag=True, hidden=True, help="End when standard input closes.")
def worker(runs: int, tied: bool) -> None:
    """Work off the web app's queue. It needs the server's LABWRIGHT_HOME, variables and settings."""
    from labwright.web.jobs.child import end_with_the_parent
    from labwright.web.server import be_a_worker

    if tied:
        end_with_the_parent()
    be_a_worker(runs, click.echo)
