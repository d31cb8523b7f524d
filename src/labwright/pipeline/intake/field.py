"""Chooses a new run's field, turns its preferences into default settings, and stores what the run needs of it."""

import inspect
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.files import write_json
from labwright.core.settings import Settings, load_settings
from labwright.experiments.frozen_code import copy_files
from labwright.experiments.packages import check_package
from labwright.fields.adapter import load_adapter, samples_of
from labwright.fields.catalogue import FieldCatalogue, installed
from labwright.fields.detection import detect, phrases_in, words
from labwright.fields.plugin import Plugin
from labwright.fields.prompt_bank import prompted_stage
from labwright.fields.run_field import FILE, FOLDER, RunField
from labwright.fields.skills import Skill, find_skills
from labwright.pipeline.external_agent.config import settle_mode
from labwright.pipeline.intake.credentials import Secrets
from labwright.pipeline.intake.inputs import MASKED, Files, describe_left_out, walk
from labwright.pipeline.venue import settle_venue
from labwright.sandbox.gpu import find_program
from labwright.sandbox.selection import in_container

# Profiles' names for the tests that a plan can register.
_OUR_TESTS = {
    *("t_test", "paired_t_test", "welch_t_test", "wilcoxon_signed_rank", "permutation_test", "bootstrap"),
    *("bootstrap_resampling", "equivalence", "convergence_order_fit", "diebold_mariano", "sharpe"),
}


@dataclass(frozen=True)
class FieldChoice:
    """The field of a new run, with the settings and the files that follow from it."""

    field: RunField
    settings: Settings
    """The user's, over the profile's defaults."""
    files: Files
    masked: Files
    """The files that hold a secret, which their copies will not."""

    def store(self, root: Path) -> None:
        copy_files({name: file for name, file in self.files.items() if name not in self.masked}, root / FOLDER)
        secrets = Secrets()
        for name, file in self.masked.items():
            secrets.copy_masked(file, root / FOLDER / name)
        write_json(root / FILE, self.field)


def choose_field(question: str, flags: Mapping[str, Any], config: Path | None) -> FieldChoice:
    settings, catalogue = load_settings(flags, config), installed()
    secrets = Secrets()
    question = secrets.mask(question)
    for stage in settings.prompts:
        try:
            prompted_stage(stage)
        except BadInput as error:
            raise BadInput(f"The setting prompts is wrong. {error.cause}", error.remedy) from error
    if settings.profile is None:
        found = detect(question, catalogue.plugins)
        plugin, reason = found.plugin, found.reason
        broken = [f"A field was left out. {fault}" for fault in catalogue.broken.values()]
    else:
        plugin, reason, broken = catalogue.find(settings.profile), "you chose it", []

    skills = [*plugin.skills(), *_users_skills(settings)]
    skills = [
        replace(skill, text=secrets.mask(skill.text))
        for skill in skills
        if not skill.keywords or phrases_in(words(question), map(words, skill.keywords))
    ]
    field = prepare(plugin, catalogue, question, skills)
    defaults, unmet = defaults_of(field, plugin.venues(), settings)
    field.reason, field.warnings = reason, [*broken, *field.warnings, *unmet]
    folders = {f"skills/{skill.folder.resolve().name}": skill.folder for skill in skills}
    folders |= {f"venues/{name}": folder for name, folder in plugin.venues().items()}
    files = {f"{place}/{name}": file for place, folder in folders.items() for name, file in walk(folder).items()}
    masked = {name: file for name, file in files.items() if secrets.are_in(file)}
    field.warnings += describe_left_out({MASKED: list(masked)} if masked else {})
    files |= {"adapter.py": plugin.adapter} if plugin.adapter else {}
    settings = settle_venue(settle_mode(load_settings(flags, config, defaults), field.modes), plugin.venues())
    return FieldChoice(field, settings, files, masked)


def prepare(plugin: Plugin, catalogue: FieldCatalogue, question: str, skills: list[Skill]) -> RunField:
    """Turn a field's profile, prompts, adapter and skills into the record that a run stores.

    A subfield with no pitfalls or conventions gets its parent's.
    """
    profile = plugin.profile
    if parent := catalogue.plugins.get(profile.parent_domain.lower()):
        inherited = {key: getattr(profile, key) or getattr(parent.profile, key) for key in ("pitfalls", "conventions")}
        profile = profile.model_copy(update=inherited)
    field = RunField(profile=profile, warnings=plugin.warnings, bank=plugin.bank(), modes=plugin.modes())
    if plugin.adapter:
        adapter = load_adapter(plugin.adapter)
        field.blocks = {stage: [text] for stage, text in adapter.blocks(question).items()}
        field.tests = {name: samples_of(test) for name, test in adapter.tests.items()}
        field.adapter = adapter.keep() if adapter.tests else None
        for name, test in adapter.tests.items():
            field.blocks.setdefault("experiment_design", []).append(
                f"A hypothesis may use this test, with `kind: field`, `name: {name}` and the samples "
                f"{', '.join(field.tests[name])}: {inspect.getdoc(test)}"
            )
    for skill in skills:
        for stage in skill.stages:
            field.blocks.setdefault(stage, []).append(f"## Skill: {skill.name}\n{skill.text}")
    return field


def _users_skills(settings: Settings) -> list[Skill]:
    skills = []
    for folder in settings.skills:
        if not (found := find_skills(Path(folder).expanduser())):
            raise BadInput(f"{folder}, in the setting skills, has no SKILL.md, and no folder with one.")
        skills += found
    return skills


def defaults_of(field: RunField, venues: Mapping[str, Path], user: Settings) -> tuple[dict[str, Any], list[str]]:
    """Return the profile's preferences that work here and that the user left unset, and warnings about the others."""
    profile, seconds = field.profile, field.profile.default_time_budget_sec
    wishes = {
        "experiment_mode": profile.preferred_experiment_mode,
        "venue": profile.preferred_target_conference,
        "services": profile.preferred_services,
        "image": profile.docker_image,
        "max_iterations": profile.default_max_iterations,
        "max_hours": seconds and seconds / 3600,
    }
    defaults, warnings = {}, []
    for name, wish in wishes.items():
        try:
            if wish and getattr(user, name) == getattr(Settings(), name):
                _require_available(name, user.changed({name: wish}), field, venues)
                defaults[name] = wish
        except BadInput as error:
            warnings.append(f"The field's preferred {name} will not be used. {error.cause}")
    return defaults, [*warnings, *_unmet_preferences(field, user)]


def _require_available(name: str, settings: Settings, field: RunField, venues: Mapping[str, Path]) -> None:
    if name == "experiment_mode":
        settle_mode(settings, field.modes)
    elif name == "venue":
        from labwright.paper.venues import find_venue  # slow to load, and most profiles prefer no venue

        find_venue(str(settings.venue), venues)
    elif name == "image" and not _has_image(settings):
        raise BadInput(f"It needs a container as the sandbox, and {settings.image} already on this machine.")


def _has_image(settings: Settings) -> bool:
    """Whether the container image is already on this machine.

    An image that has yet to be fetched may not exist, and a preference must not stop a run.
    """
    if settings.executor != "local" or not in_container(settings.sandbox):
        return False
    if settings.sandbox == "apptainer":
        return Path(str(settings.image)).exists()
    engine = settings.sandbox if settings.sandbox != "auto" else "docker" if shutil.which("docker") else "podman"
    try:
        subprocess.run([engine, "image", "inspect", str(settings.image)], capture_output=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _unmet_preferences(field: RunField, user: Settings) -> Iterator[str]:
    profile = field.profile
    if profile.preferred_project_mode not in ("", "full-auto"):
        yield f"The field prefers to run as {profile.preferred_project_mode}. Ask for that with --pause."
    if profile.gpu_required and user.executor == "local" and not find_program("nvidia-smi"):
        yield "The field prefers a GPU, and this machine has no NVIDIA driver."
    for package in profile.pip_packages:
        try:
            check_package(package)
        except ValueError as error:
            yield f"A package of the field cannot be installed: {error}."
    if others := [test for test in profile.statistical_tests if test not in {*_OUR_TESTS, *field.tests}]:
        yield f"These are not tests that can give a verdict, so they are passed on as advice: {', '.join(others)}."
