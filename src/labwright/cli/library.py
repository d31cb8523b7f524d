"""`labwright library`: lists what Labwright understands of the user's papers."""

from pathlib import Path

import click

from labwright.cli.options import PATH
from labwright.cli.terminal import show_utf8


@click.group()
def library() -> None:
    """Look at a library of papers."""


@library.command("list")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
def list_(paths: tuple[Path, ...], as_json: bool) -> None:
    """Show what is understood of papers and bibliographies.

    PATHS are files, or folders with their subfolders. A paper is .pdf, .txt or .md, of up to 100 MB and 2,000 pages. A
    bibliography, of up to 20 MB, is known by its content: BibTeX (.bib, .bibtex), RIS (.ris), RefWorks, CSL-JSON,
    PubMed (.nbib, .xml), EndNote (.enw, .xml), Web of Science (.ciw), or a CSV or TSV of titles with authors or DOIs.
    Only files that you give are opened, whatever paths a bibliography names.

    What cannot be read is named with the reason, and the command still exits with 0. --json gives each work's `path`,
    `title`, `doi`, `arxiv`, `year` and `error`, null where unknown, and in `merged` the `path`, `line`, `key` and
    `title` of each duplicate.
    """
    import json

    from labwright.literature.library import read_library

    entries = read_library(paths)
    if as_json:
        rows = [
            {"path": str(entry.path)}
            | {name: getattr(entry.source, name) or None for name in ("title", "doi", "arxiv", "year")}
            | {"error": entry.error, "merged": [item.summary for item in entry.merged]}
            for entry in entries
        ]
        show_utf8(json.dumps(rows, indent=2))
        return
    for entry in entries:
        source = entry.source
        text = "full text" if entry.document else "abstract only" if entry.abstract else "no text"
        details = [source.year, source.doi and f"doi:{source.doi}", source.arxiv and f"arXiv:{source.arxiv}", text]
        understood = f"{source.title or 'No title found'} ({', '.join(str(item) for item in details if item)})"
        show_utf8(f"{entry.path}: {f'left out: {entry.error}.' if entry.error else understood}")
        for item in entry.merged:
            show_utf8(f"  merged: {item}")
    left_out, merged = sum(bool(entry.error) for entry in entries), sum(len(entry.merged) for entry in entries)
    show_utf8(f"Works: {len(entries) - left_out}. Left out: {left_out}." + (f" Merged: {merged}." if merged else ""))
