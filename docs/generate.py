"""Writes the pages under docs/reference/ from the code's own help and docstrings: python3 dev.py docs"""

import ast
import dataclasses
import inspect
import itertools
import json
import re
import sys
import typing
from importlib import import_module
from pathlib import Path

import click
from pydantic import BaseModel

import labwright
from labwright import api
from labwright.bench.agents import Agent
from labwright.bench.leaderboard import BoardRow
from labwright.bench.scoring.records import Score, ScoredItem, Tracing
from labwright.bench.workspace import Meta
from labwright.cli import TASKS
from labwright.cli import labwright as main_command
from labwright.cli.mcp_server import ACTING, READING
from labwright.core import events, run_folder, settings
from labwright.core.schema import describe_field
from labwright.core.stages import Stage
from labwright.evidence.summary import Comparison, HypothesisOutcome, Summary
from labwright.experiments.design import Experiment, Metric, TrialLimits
from labwright.experiments.hypotheses import Hypothesis, Several
from labwright.experiments.plan import Plan
from labwright.experiments.statistical_tests import TESTS
from labwright.experiments.statistical_tests.base import Select, StatisticalTest
from labwright.experiments.trial import Attachment, Estimate, Results, Trial
from labwright.fields.experiment_modes import Mode
from labwright.fields.profile import Profile
from labwright.fields.prompt_bank import PromptBank
from labwright.paper.provenance import Lineage, ProvenanceEntry
from labwright.paper.venues import VenueRules
from labwright.pipeline.external_agent.results import AgentReport
from labwright.pipeline.steering.estimate import Estimate as Forecast
from labwright.web.config import ListedModel, WebSettings

FOLDER = Path(__file__).with_name("reference")
NOTE = "<!-- Generated from the code by `python3 dev.py docs`. Change the help or the docstring, not this page. -->"


def prose(text):
    """Turn a docstring into Markdown, in which `<` is text outside code."""
    parts = re.split(r"(`[^`]*`)", inspect.cleandoc(text or "").replace("\b\n", ""))
    return "".join(part if part.startswith("`") else part.replace("<", "&lt;") for part in parts)


def table(heads, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(prose(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)]) if rows else ""


def choices(annotation):
    """List the literal values that a type allows."""
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [value for part in typing.get_args(annotation) for value in choices(part)]


def key_row(model, name):
    field, meaning = model.model_fields[name], describe_field(model, name)
    default = "Required" if field.is_required() else ""
    if isinstance(field.default, str | int | float) and field.default != "":
        default = f"`{json.dumps(field.default).strip(chr(34))}`"
    allowed = [f"`{value}`" for value in choices(field.annotation)]
    return f"`{name}`", default, f"{meaning} {'Values: ' + ', '.join(allowed) + '.' if allowed else ''}"


def module_text(module):
    """Give a module's docstring without its first line, which is for programmers, and without its list of keys."""
    return prose(import_module(f"labwright.{module}").__doc__).partition("\n\n")[2].partition("\n\nKeys:")[0]


def section_on_test(test):
    """Describe a statistical test. The model is sent its keys' docstrings, so the modules explain the other keys."""
    modules = [inspect.getmodule(kind).__doc__ for kind in reversed(test.__mro__) if issubclass(kind, StatisticalTest)]
    meanings = dict(re.findall(r"^- `(\w+)`: (.*)", "\n".join(modules), re.MULTILINE))
    rows = []
    for name in test.model_fields:
        key, default, meaning = key_row(test, name)
        if name != "kind":
            rows.append((key, default, meaning if describe_field(test, name) else meanings.get(name, "") + meaning))
    yield f"### {choices(test.model_fields['kind'].annotation)[0]}"
    yield prose(modules[-1]).partition("\n\nKeys:")[0]
    yield table(["Key", "Default", "Meaning"], rows)


def keys(model, without=()):
    """Tabulate a record's keys, with their defaults and docstrings."""
    rows = [key_row(model, name) for name in model.model_fields if name not in without]
    return table(["Key", "Default", "Meaning"], rows)


def section(title, model, level="##", without=()):
    """Give a record's own docstring and its keys under a heading."""
    return f"{level} {title}\n\n{prose(model.__dict__.get('__doc__'))}\n\n{keys(model, without)}"


def command_sections(command, context):
    if isinstance(command, click.Group):
        for name, each in command.commands.items():
            yield from command_sections(each, click.Context(each, context, name))
        return
    options = [each for each in command.params if isinstance(each, click.Option)]
    records = [record for option in options if (record := option.get_help_record(context))]
    yield f"### {context.command_path.removeprefix('labwright ')}"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield prose(command.help)
    yield table(["Option", "Meaning"], [(f"`{flag}`", text) for flag, text in records])
    yield prose(command.epilog)


def commands_page():
    yield "# Commands"
    yield prose(main_command.help)
    root = click.Context(main_command, info_name="labwright")
    for task, names in TASKS.items():
        yield f"## {task}"
        for name in names:
            command = main_command.commands[name]
            yield from command_sections(command, click.Context(command, root, name))


def settings_page():
    yield "# Settings"
    yield prose(settings.load_settings.__doc__).partition("\n\n")[2]
    groups = settings.Settings.__bases__
    inherited = {name for group in groups for name in group.model_fields}
    for group in (settings.Settings, *groups):
        yield f"## {group.__doc__.splitlines()[0].rstrip('.')}"
        yield keys(group, without=inherited if group is settings.Settings else ())
    yield section("The web app", WebSettings)
    yield section("A listed model", ListedModel, "###")


def plan_page():
    yield "# Plans and results"
    yield section("plan.yaml", Plan)
    for title, model in {"limits": TrialLimits, "An experiment": Experiment, "A metric": Metric}.items():
        yield section(title, model, "###")
    yield section("A hypothesis", Hypothesis, "###")
    yield "## Tests"
    yield module_text("experiments.statistical_tests.base")
    yield module_text("experiments.statistical_tests.table_rows")
    for test in sorted(TESTS, key=lambda test: test.guide_order):
        yield from section_on_test(test)
    yield section("several", Several, "###")
    yield (
        "It is Bonferroni's partial conjunction, which is valid however the `tests` depend on each other. Its estimate "
        "counts those on the expected side."
    )
    yield section("select", Select, "###")
    yield (
        "A cell with at most half the results of the fullest cannot win. The test does not allow for the tuning, so "
        "`by` needs data of its own."
    )
    yield "### Versions of the rules"
    yield module_text("core.rule_versions")
    yield section("results.json", Results)
    yield section("An estimate", Estimate, "###")
    yield module_text("experiments.estimates")
    yield section("A table or figure", Attachment, "###")
    yield module_text("evidence.reported_facts")
    yield module_text("evidence.table_format")


def attribute_docs(kind):
    """Read the docstring under each attribute of a class, which Python itself does not keep."""
    return {
        ast.unparse(getattr(line, "target", None) or line.targets[0]): after.value.value
        for line, after in itertools.pairwise(ast.parse(inspect.getsource(kind)).body[0].body)
        if isinstance(line, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def code_list(names):
    return ", ".join(f"`{name}`" for name in names)


def files_page():
    yield "# Stages and files"
    yield "## Stages"
    yield prose(Stage.__doc__)
    does = attribute_docs(Stage)
    yield table(
        ["Number", "Name", "What happens", "Files in `stage-NN/`"],
        [[str(stage), f"`{stage.name}`", does[stage.name], code_list(stage.row.files.split())] for stage in Stage],
    )
    yield "### Pauses"
    waits = {mode: code_list(stage.name for stage in stages) or "No stage" for mode, stages in api.PAUSE_MODES.items()}
    waits["steps"] = "Every stage but the last"
    yield table(["`--pause`", "Waits after"], [(f"`{mode}`", stages) for mode, stages in waits.items()])
    yield "### Rejections"
    yield (
        "A rejected stage is itself redone, unless it stands here. `iterative_refine` and `paper_revision` go back "
        "only if they had nothing to fix. In a revision, a rejected paper returns to `paper_revision`."
    )
    returns = [(f"`{stage.name}`", f"`{stage.row.rejection}`") for stage in Stage if stage.row.rejection]
    yield table(["Rejected", "Returns to"], returns)
    yield "## The run folder"
    yield prose(run_folder.RunFolder.__doc__)
    yield section("A trial's record", Trial)
    yield "## The paper's files"
    yield module_text("paper.publish")
    yield section("analysis_summary.json", Summary)
    yield section("A comparison", Comparison, "###")
    yield section("A verdict", HypothesisOutcome, "###")
    yield "## Names of facts"
    yield module_text("evidence.result_facts")
    yield "## provenance.json"
    yield module_text("paper.provenance")
    yield section("An entry", ProvenanceEntry, "###")
    yield section("A lineage", Lineage, "###")
    yield "## Findings about the code"
    yield module_text("evidence.audit.finding")
    yield section("Events", events.BaseEvent)
    for event in typing.get_args(typing.get_args(events.Event)[0]):
        yield f"### {event.model_fields['kind'].default}"
        yield prose(event.__dict__.get("__doc__"))
        yield keys(event, without=["kind", *events.BaseEvent.model_fields])
    yield section("A benchmark's _meta.json", Meta)
    yield section("A benchmark's _score.json", Score)
    yield section("A scored item", ScoredItem, "###")
    yield section("Integrity", Tracing, "###")
    yield section("A row of the board", BoardRow)


def result_of(function):
    """Return the record that a function returns, or None, and whether it returns a list of them."""
    kind = inspect.signature(function).return_annotation
    kind = Forecast if kind == "Estimate" else kind  # imported there only for the type checker
    is_list = typing.get_origin(kind) is list
    [kind] = typing.get_args(kind) if is_list else [kind]
    is_record = dataclasses.is_dataclass(kind) or (inspect.isclass(kind) and issubclass(kind, BaseModel))
    return kind if is_record else None, is_list


def result_section(kind):
    """Describe a result's attributes. Those of a base that is itself a result are left to that."""
    base, meanings = kind.__base__, attribute_docs(kind)
    also = f" It also has the attributes of a `{base.__name__}`." if dataclasses.is_dataclass(base) else ""
    rows = [(f"`{name}`", meanings.get(name, "")) for name in inspect.get_annotations(kind)]
    listed = table(["Attribute", "Meaning"], rows) if meanings else f"It has {', '.join(name for name, _ in rows)}."
    return f"### {kind.__name__}\n\n{prose(kind.__doc__)}{also}\n\n{listed}"


def python_page():
    yield "# Python and MCP"
    yield prose(labwright.__doc__).partition("\n\n")[2]
    things, results = {name: getattr(labwright, name) for name in labwright.__all__}, {}
    yield "## Functions"
    for name, thing in things.items():
        if inspect.isclass(thing) or inspect.iscoroutinefunction(thing):
            continue
        function = things.get(f"a{name}", thing)
        # Who decides, and on which visit to a stage, is for the web app and the MCP server to say.
        parameters = inspect.signature(function).parameters.values()
        bare = [
            each.replace(annotation=each.empty) for each in parameters if each.name != "at" and each.default != "person"
        ]
        yield f"### {name}\n\n`labwright.{name}{inspect.Signature(bare)}`"
        yield prose(function.__doc__)
        kind, is_list = result_of(function)
        if kind:
            results[kind.__name__] = kind
            yield f"Returns {'a list of ' * is_list}[`{kind.__name__}`](#{kind.__name__.lower()})."
        if function is not thing:
            yield f"Where an event loop is running, use `await labwright.a{name}(...)`."
    yield "## Results"
    yield from (result_section(results[name]) for name in sorted(results))
    yield "## Errors"
    errors = {name: thing for name, thing in things.items() if inspect.isclass(thing) and issubclass(thing, Exception)}
    yield table(["Error", "Meaning"], [(f"`{name}`", error.__doc__) for name, error in errors.items()])
    yield "## MCP tools"
    yield table(["Tool", "Does"], [(f"`{tool.__name__}`", tool.__doc__) for tool in ACTING + READING])


def plugins_page():
    yield "# Plug-ins"
    yield section("field.yaml", Profile, without=["agent_options"])
    yield section("prompts.yaml", PromptBank)
    yield section("venue.yaml", VenueRules)
    yield section("An experiment mode", Mode)
    yield section("An agent's results.json", AgentReport)
    yield section("agents.json", Agent, without=["key"])


def pages():
    """Return each page's text by its file's name."""
    makers = (commands_page, settings_page, plan_page, files_page, python_page, plugins_page)
    return {
        f"{maker.__name__.removesuffix('_page')}.md": re.sub(r"\n{3,}", "\n\n", "\n\n".join([NOTE, *maker()])).strip()
        + "\n"
        for maker in makers
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
    print(f"Wrote {FOLDER}.", file=sys.stderr)
