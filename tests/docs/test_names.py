"""Every command, flag, setting, variable and route that the manual names exists, and its files of settings load."""

import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support.manual import ROOT, manual

from labwright.cli import labwright
from labwright.core import env
from labwright.core.settings import Settings, load_settings
from labwright.experiments.plan import load_plan
from labwright.experiments.trial import Results
from labwright.fields.plugin_files import parse_mapping
from labwright.web.config import WebSettings, web_settings

FLAG = r"(?<![\w-])--[a-z][a-z-]*"
PROGRAM = r"(?:^(?:\w+=\S+ )*|\$\(|bin/)(?:labwright|python3 dev\.py(?! (?:test|lint|docs)\b)) +(?=[a-z-])"
INVENTED = {"grain_yield_t_ha", "no_till", "fit_seconds", "x_ci_high", "x_ci_low", "x_err", "x_sd", "x_se"}
"""Names of columns and groups that the manual makes up, as examples."""
COMPOSED = {"by_role", "by_stage"}
"""Keys that the source puts together from parts."""
LIST_ROUTES = """
import json
from labwright.web.startup import configure
configure()
from labwright.web.api import api
paths = api.get_openapi_schema(path_prefix="/api/")["paths"]
print(json.dumps({path: list(methods) for path, methods in paths.items()}))
"""


def find(pattern):
    """Each match in the manual's text, with its page."""
    texts = {page.name: (ROOT / page.name).read_text(encoding="utf-8") for page in manual()}
    matches = {(name, match) for name, text in texts.items() for match in re.findall(pattern, text)}
    assert matches
    return sorted(matches)


def flags_of(command):
    options = [each for each in command.get_params(click.Context(command)) if isinstance(each, click.Option)]
    return {flag for option in options for flag in option.opts + option.secondary_opts}


def every_flag(command=labwright):
    return flags_of(command).union(*map(every_flag, getattr(command, "commands", {}).values()))


def command_lines(page):
    """What follows `labwright` in a page's code, and inline code that begins with a command, as `resume --model`."""
    blocks = [block.text for block in page.blocks if block.language in ("sh", "")]
    for code in page.code + blocks:
        for line in re.sub(r'"[^"]*"', "TEXT", code.replace("\\\n", " ")).splitlines():
            for part in re.split(r" (?:#|\|\|?|&&?) |; ", line):
                if part.partition(" ")[0] in labwright.commands and re.search(FLAG, part):
                    yield part
                yield from re.split(PROGRAM, part.strip())[1:]


def unknown_words(line):
    command, words = labwright, line.split()
    while isinstance(command, click.Group) and words and re.fullmatch("[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    return sorted(set(re.findall(FLAG, line)) - flags_of(command))


def test_every_command_exists_and_has_the_flags_that_are_given_to_it():
    lines = [(page.name, line) for page in manual() for line in command_lines(page)]
    assert any(name == "docs/tutorial.md" and "--blind" in line for name, line in lines)
    assert [(name, line, words) for name, line in lines if (words := unknown_words(line))] == []


def test_every_flag_that_is_named_alone_belongs_to_a_command_or_a_benchmark():
    scripts = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/*.py"))
    known = every_flag() | set(re.findall(f'"({FLAG})"', scripts))
    named = {
        (page.name, flag)
        for page in manual()
        for text in page.prose + [code for code in page.code if code.startswith("--")]
        for flag in re.findall(FLAG, text)
    }
    assert named
    assert sorted((name, flag) for name, flag in named if flag not in known) == []


def test_every_variable_exists():
    known = {f"{env.PREFIX}HOME", env.MODEL_KEY, env.NOTIFY_COMMAND, env.NOTIFY_URL}
    known |= {env.PREFIX + name.upper() for name in Settings.model_fields}
    known |= {env.SERVER_PREFIX + name.upper() for name in WebSettings.model_fields}
    assert [(name, variable) for name, variable in find(r"\bLABWRIGHT_\w*[A-Z]\b") if variable not in known] == []


def test_all_that_is_called_a_setting_is_one():
    lists = find(r"\b[Ss]ettings?\s+((?:`[a-z_]+`(?:,|\sand|\sor)?\s*)+)")
    named = [(name, setting) for name, listed in lists for setting in re.findall("`(.*?)`", listed)]
    named += find(r"`([a-z_]+)(?: = [^`]+`|` setting\b)")
    known = {*Settings.model_fields, *WebSettings.model_fields}
    assert [(name, setting) for name, setting in named if setting not in known] == []


def test_every_other_name_with_an_underscore_is_in_the_source_or_in_an_example():
    """Most settings, and the keys of files, are named with no word that says what they are."""
    files = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".py", ".yaml")]
    texts = [re.sub("`.*?`", "", path.read_text(encoding="utf-8")) for path in files] + [path.stem for path in files]
    texts += [block.text for page in manual() for block in page.blocks if block.is_run]
    known = {*re.findall(r"\w+", " ".join(texts)), *Settings.model_fields, *INVENTED, *COMPOSED}
    named = find(r"`([a-z]+(?:_[a-z]+)+)`")
    assert [(name, word) for name, word in named if word not in known and "contributing" not in name] == []


@pytest.mark.slow
def test_every_route_exists():
    routes = json.loads(subprocess.check_output([sys.executable, "-c", LIST_ROUTES])) | {"/api/openapi.json": ["get"]}

    def exists(methods, path):
        """A name in capitals, or a shell's variable, stands for a parameter. With a final slash it is a prefix."""
        pattern = re.sub(r"(?<=/)(?:[A-Z]+|\$\w+|\{\w+\})", r"\\{\\w+\\}", path) + (".*" if path.endswith("/") else "")
        wanted = set(re.findall(r"\w+", methods.lower()))
        return any(re.fullmatch(pattern, route) and wanted <= set(allowed) for route, allowed in routes.items())

    named = find(r"((?:(?:GET|POST|PUT|PATCH|DELETE)[\\| ]+)*)(?:(?<![\w.])|(?<=\$server))(/api/[\w${}/-]*(?:\.json)?)")
    assert [(name, *route) for name, route in named if not exists(*route)] == []


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=f"{page.name}#{block.section}")
        for page in manual()
        for block in page.blocks
        if block.language in ("toml", "yaml", "json")
    ],
)
def test_an_example_of_a_file_loads(block):
    """tests/fields/test_guide.py also puts the files of a field to work."""
    file = Path(f"labwright.{block.language}")
    file.write_text(block.text, encoding="utf-8")
    if block.language == "toml":
        assert (load_settings({}), web_settings.__wrapped__()) != (Settings(**env.configured(None)[2]), WebSettings())
        return
    content = json.loads(block.text) if block.language == "json" else parse_mapping(block.text, file)
    if "experiments" in content:
        assert load_plan(file).trial_count
    elif block.language == "json" and "metrics" in content:
        assert Results(**content).metrics == content["metrics"]
    assert content
