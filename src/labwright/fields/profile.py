"""A field's profile. Its keys include AutoResearchClaw's, so that those profiles load as they are."""

import difflib
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from labwright.core.schema import Record, explain
from labwright.fields.plugin_files import read_mapping, validate

ID_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,63}$"

# These describe AutoResearchClaw's own machinery. Here the plan names the command and the metrics' kinds.
_NO_USE_HERE = {"entry_point", "metric_types", "output_formats", "github_search_terms"}
_ESSENTIAL = ("domain_id", "format_version")


def _text(value: object) -> str:
    """Turn any YAML value into text. YAML reads `- Leakage: split first` as a mapping, though a sentence was meant."""
    if isinstance(value, dict | list):
        return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=10**6) if value else ""
    return "" if value is None else str(value)


def _lines(value: object) -> list[object]:
    """Turn a YAML list, mapping or block of lines into a list."""
    if isinstance(value, dict):
        return [key if item is None else {key: item} for key, item in value.items()]
    items = value if isinstance(value, list) else _text(value).splitlines()
    return [item for item in items if item not in (None, "")]


def _terms(value: object) -> list[object]:
    return _lines(value.split(",") if isinstance(value, str) else value)


Words = Annotated[str, BeforeValidator(_text)]
Lines = Annotated[list[Words], BeforeValidator(_lines)]
Terms = Annotated[list[Words], BeforeValidator(_terms)]


class AgentLimits(Record):
    model_config = ConfigDict(validate_assignment=True)

    timeout_sec: PositiveFloat | None = None
    max_turns: PositiveInt | None = None
    install_skills: bool | None = None


class Profile(Record):
    """A field's profile: what the model is told about the field, and the field's defaults for some settings.

    A default gives way to your own setting. One that cannot be met here, an unknown key and an unusable value are
    only warnings. Text, a list and a mapping are each taken where another is expected. A file may have 200 kB.

    Of AutoResearchClaw's keys, `entry_point`, `metric_types`, `output_formats` and `github_search_terms` are
    ignored. In a block such as `stat_agent`, only `timeout_sec`, `max_turns` and `install_skills` are used, so none
    can switch off the sandbox.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, validate_assignment=True)

    format_version: Literal[1] = 1
    domain_id: str = Field(pattern=ID_PATTERN)
    """The name that `--profile` takes."""
    display_name: Words = ""
    parent_domain: Words = ""
    """A wider field. Its keywords help detection, and its `pitfalls` and `conventions` serve if there are none here."""

    keywords: Terms = []
    """Words and phrases that choose this field. They match whole words, whatever their case, accents and plural."""
    weak_keywords: Terms = []
    """Words that count half as much."""
    paper_keywords: Terms = []
    """Terms for searching the literature. They also stand in for `keywords`, if there are none."""

    experiment_paradigm: Words = ""
    """The usual kind of study, for the design."""
    condition_terminology: dict[str, Words] | Lines = {}
    """The field's words for its conditions, for the design and the writing."""
    standard_baselines: Lines = []
    """For the hypotheses, the design and the referee."""
    evaluation_protocol: Words = ""
    """For the design and the code."""
    statistical_tests: Lines = []
    """The analyses that readers expect, for the design and the code."""
    pitfalls: Lines = []
    """For the hypotheses, the design, the analysis and the referee."""
    figure_types: Lines = []
    """The standard plots, for the design and the code."""
    conventions: Lines = []
    """How results are reported, for the writing and the referee."""
    typical_file_structure: dict[str, Words] | Lines = {}
    """A usual layout of the code."""
    core_libraries: Terms = []
    """Stands in for `pip_packages`, if there are none."""
    pip_packages: Terms = []
    """Offered to the researcher, and installed only when it asks."""
    dataset_guidance: Words = ""
    """For the design and the code."""
    compute_budget_guidance: Words = ""
    """For the design."""
    code_generation_hints: Words = ""
    """For the code."""
    result_analysis_hints: Words = ""
    """For the analysis."""
    hp_reporting_guidance: Words = ""
    """The settings that a paper should report."""
    default_metric_key: Words = ""
    """The usual metric, for the design."""
    default_metric_direction: Words = ""
    """Which way that metric is better."""

    preferred_experiment_mode: Words = ""
    """The default for the setting `experiment_mode`."""
    preferred_project_mode: Words = ""
    """Anything but `full-auto` gives a warning that suggests `--pause`."""
    preferred_target_conference: Words = ""
    """The default for `venue`."""
    preferred_services: Terms = []
    """The default for `services`."""
    default_time_budget_sec: PositiveFloat | None = None
    """The default for `max_hours`, in seconds."""
    default_max_iterations: PositiveInt | None = None
    """The default for `max_iterations`."""
    docker_image: Words = ""
    """The default for `image`, if your sandbox is a container and the image is already here."""
    gpu_required: bool = False
    """Warn if this machine has no NVIDIA driver."""
    agent_options: dict[str, AgentLimits] = {}
    """From the `*_agent` blocks. Nothing else in them is used, so that none can loosen the sandbox."""

    @property
    def name(self) -> str:
        return self.display_name or self.domain_id

    @property
    def strong_keywords(self) -> list[str]:
        return self.keywords or self.paper_keywords


def read_profile(path: Path) -> tuple[Profile, list[str]]:
    """The profile, and a warning for each part that was left out."""
    content = read_mapping(path)
    profile = validate(Profile, {key: content.pop(key) for key in _ESSENTIAL if key in content}, path)
    warnings = []
    for key, value in content.items():
        if key.endswith("_agent") and isinstance(value, dict):
            options = profile.agent_options.setdefault(key, AgentLimits())
            for name in value:
                if name in AgentLimits.model_fields:
                    warnings += _set_or_warn(options, name, value[name], key)
            if others := [str(name) for name in value if name not in AgentLimits.model_fields]:
                warnings.append(f"In {key}, {' and '.join(others)} will be ignored: agents always run in the sandbox.")
        elif key in Profile.model_fields:
            warnings += _set_or_warn(profile, key, value, "the profile")
        elif key not in _NO_USE_HERE:
            close = difflib.get_close_matches(key, Profile.model_fields, n=1)
            warnings.append(f"The unknown key {key} will be ignored." + (f" Is it {close[0]}?" if close else ""))
    return profile, warnings


def _set_or_warn(record: Record, key: str, value: object, place: str) -> list[str]:
    """Set one value of a profile, and return a warning in place of an error if it is invalid."""
    try:
        setattr(record, key, value)
    except ValidationError as error:
        return [f"A value in {place} will be ignored. {explain(error)}."]
    return []
