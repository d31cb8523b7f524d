"""The command line that starts pandoc."""

from importlib.resources import files


def pandoc_command(reader: str, writer: str) -> list[str]:
    """The packaged program and no other, so that results are the same everywhere. It can open no file."""
    program = str(files("pypandoc") / "files" / "pandoc")
    return [program, "--sandbox", "--wrap=none", "--eol=lf", "--from", reader, "--to", writer]
