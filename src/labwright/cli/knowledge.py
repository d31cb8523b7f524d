"""`labwright kb`: searches the knowledge base. It loads no schema and no model layer, so that it answers at once."""

from pathlib import Path

import click

from labwright import api
from labwright.cli.options import config_option
from labwright.cli.terminal import one_line

_KINDS = ("question", "literature", "experiment", "finding", "decision", "review", "lesson")


@click.group()
def kb() -> None:
    """Look into the knowledge base: the notes that runs have left."""


@kb.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(_KINDS), help="Only notes of this kind. Repeatable.")
@click.option(
    "--limit", type=click.IntRange(1, 10**6), default=10, metavar="N", help="The most notes to list. By default 10."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
@config_option
def search(words: tuple[str, ...], kinds: tuple[str, ...], limit: int, as_json: bool, config: Path | None) -> None:
    """List the notes that hold all these words, in any inflection, best first.

    It looks in every project. --json gives each note's `path`, `kind`, `title`, `created`, `run`, `project` and
    `excerpt`, with null where it has none.
    """
    folder = _folder(config)
    hits = api.search_notes(folder, " ".join(words), kinds=kinds, limit=limit)
    if as_json:
        import json

        fields = ("path", "kind", "title", "created", "run", "project", "excerpt")
        click.echo(json.dumps([{name: getattr(hit, name) or None for name in fields} for hit in hits], indent=2))
        return
    for hit in hits:
        lines = (f"{hit.title} ({hit.kind or 'note'}, {hit.created})", hit.excerpt, hit.path)
        click.echo("\n  ".join(map(one_line, lines)))
    if not hits:
        click.echo(f"No note in {folder} holds all these words.")


@kb.command()
@config_option
def path(config: Path | None) -> None:
    """Print the folder of the notes, to open in Obsidian or an editor.

    A run writes its notes when it finishes or fails, and never rewrites them. Each is Markdown, with `format_version`,
    `kind`, `created`, `question`, `run` and `project` in its front matter. `.index-2.sqlite` is a cache that can hold
    traces of deleted notes, and may be deleted too.

    Notes of the kinds `finding` and `lesson`, also your own, advise the researcher in later runs of their project. They
    are matched by words, so synonyms are missed, and a lesson fades within 14 months. With `project: '*'`, or with
    neither `project` nor `run`, a note serves every project.
    """
    click.echo(_folder(config))


def _folder(config: Path | None) -> Path:
    from labwright.core.env import PREFIX, settings_file, variables

    setting = variables().get(f"{PREFIX}KNOWLEDGE_DIR") or settings_file(config)[1].get("knowledge_dir")
    return api.notes_folder(str(setting) if setting else None).absolute()
