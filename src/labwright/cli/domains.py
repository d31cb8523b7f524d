"""`labwright domains`: lists, detects, makes and checks fields of research."""

import json
import shlex
import sys
from pathlib import Path

import click

from labwright import api
from labwright.cli.options import PATH


@click.group()
def domains() -> None:
    """List, detect, make and check fields of research."""


@domains.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
def list_(as_json: bool) -> None:
    """Show the built-in and installed fields."""
    from labwright.fields.catalogue import installed

    catalogue = installed()
    for fault in catalogue.broken.values():
        click.echo(f"Warning: {fault}", err=True)
    plugins = [plugin for _, plugin in sorted(catalogue.plugins.items())]
    if as_json:
        rows = [{"id": p.id, "name": p.profile.name, "origin": p.origin, "path": str(p.path)} for p in plugins]
        click.echo(json.dumps(rows, indent=2))
        return
    width = max(len(plugin.id) for plugin in plugins)
    for plugin in plugins:
        click.echo(f"{plugin.id:{width}}  {plugin.origin:13}  {plugin.profile.name}")


@domains.command()
@click.argument("text")
def detect(text: str) -> None:
    """Print the id of the field that a run would choose for this question."""
    from labwright.fields import detection
    from labwright.fields.catalogue import installed

    catalogue = installed()
    for fault in catalogue.broken.values():
        click.echo(f"Warning: {fault}", err=True)
    found = detection.detect(text, catalogue.plugins)
    click.echo(found.plugin.id)
    click.echo(f"Because {found.reason}.", err=True)


@domains.command()
@click.argument("name", metavar="ID")
@click.option("--out", type=PATH, metavar="DIR", help="The new folder. By default, ./ID.")
def new(name: str, out: Path | None) -> None:
    """Make a working field to edit, with a profile, an adapter, prompts, a venue and a mode."""
    from labwright.fields.scaffold import make_field

    # As a whole path, since --profile takes a bare name for the id of an installed field, if there is one.
    folder = shlex.quote(str(make_field(name, out or Path(name)).resolve()))
    click.echo(f"Made {folder}. Edit field.yaml, delete the layers that you do not need, and then:")
    click.echo(f"  labwright domains check {folder}\n  labwright run QUESTION --profile {folder}")


@domains.command()
@click.argument("names", metavar="PATH...", nargs=-1, required=True)
def check(names: tuple[str, ...]) -> None:
    """Test every part of these fields, given by path or id.

    It runs their adapters, outside the sandbox. An error exits with 1, and warnings alone with 0.
    """
    failed = False
    for name, lines in api.check_fields(names):
        click.echo(name)
        for level, text in lines:
            click.echo(f"  {level:7}  {text}")
            failed |= level == "error"
    sys.exit(int(failed))
