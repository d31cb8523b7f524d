"""The generated reference is up to date, and leaves nothing unexplained."""

import runpy

import click
import pytest
from support.manual import DOCS

from labwright.cli import labwright
from labwright.core.schema import describe_field
from labwright.core.settings import Settings
from labwright.web.config import ListedModel, WebSettings


def commands(group=labwright, above=""):
    for name, command in group.commands.items():
        yield above + name, command
        if isinstance(command, click.Group):
            yield from commands(command, f"{above}{name} ")


def test_the_reference_is_what_the_code_generates():
    stored = {path.name: path.read_text(encoding="utf-8") for path in DOCS.glob("reference/*")}
    made = runpy.run_path(str(DOCS / "generate.py"))["pages"]()
    outdated = sorted(name for name in stored | made if stored.get(name) != made.get(name))
    assert outdated == [], "Run: python3 dev.py docs"


@pytest.mark.parametrize("settings", [Settings, WebSettings, ListedModel])
def test_every_setting_has_a_description(settings):
    assert [name for name in settings.model_fields if not describe_field(settings, name)] == []


def test_every_command_and_option_has_a_description():
    options = [
        (name, each) for name, command in commands() for each in command.params if isinstance(each, click.Option)
    ]
    assert [name for name, command in commands() if not command.help] == []
    assert [(name, option.opts) for name, option in options if not option.help] == []
