"""Keeps a run folder from someone else from choosing where this user's keys, data and commands go.

The settings that say so are noted under LABWRIGHT_HOME when this user chooses or confirms them, where no folder's
author can write. The note names the run by when it was made and its question, so it holds if the folder is moved.
"""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args

from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, read_text, write_json
from labwright.core.run_folder import SHIPPED_RECORDING, RunFolder, RunState
from labwright.core.settings import Settings, load_settings
from labwright.fields.experiment_modes import OWN_LOOP
from labwright.fields.run_field import field_of
from labwright.llm.model_choice import ACP, ALL_PROVIDERS

Decision = Literal["trust", "replace"]

_MODELS = ("model", "strong_model", "standard_model", "fast_model", "fallback_model")
# A cloud's model is reached with whatever account is signed in, and its name can be a path into someone else's.
_SENSITIVE_MODELS = (ACP, *(f"{name}:" for name, provider in ALL_PROVIDERS.items() if provider.sign_in))
_SERVICES = [name for name in Settings.model_fields if name.endswith("_url") and name != "model_url"]
_OF_AN_EXECUTOR = {
    "local": [],
    "ssh": ["worker_sandbox", "ssh_host", "ssh_config", "ssh_python"],
    "dask": ["worker_sandbox", "dask_cluster"],
    "folder": ["worker_sandbox", "sync_folder"],
}
# A run can do without these, so they are dropped and stop nobody.
_SHARING = ("project", "knowledge_from")
# The course of the run depends on these.
_IRREPLACEABLE = ("experiment_mode", "field_mode")
_FLAGS = {
    "model_url": "--model NAME --model-url URL",
    "model": "--model NAME",
    "executor": "--executor NAME",
    "environment": "--environment PATH",
}


def trust_stored_settings(folder: RunFolder) -> RunFolder:
    """Record under LABWRIGHT_HOME that the folder's sensitive settings are this user's own choice."""
    _trust(folder.state, _sensitive(folder))
    return folder


def check_stored_settings(
    folder: RunFolder, given: Mapping[str, Any] | None = None, decision: Decision | None = None
) -> None:
    """Raise BadInput unless this user chose every sensitive setting that the run would act on.

    `given` are the settings that the user has just changed in the folder's state.
    """
    if decision not in (None, *get_args(Decision)):
        raise BadInput(f"stored_settings is {decision!r}.", "Give trust or replace.")
    chosen = {name for name, value in (given or {}).items() if value is not None}
    _trust(folder.state, {name: value for name, value in _sensitive(folder).items() if name in chosen})
    if not _unconfirmed(folder):
        return
    own = load_settings({}).model_dump()
    _trust(folder.state, {name: value for name, value in _sensitive(folder).items() if value == own.get(name)})
    for name in _unconfirmed(folder).keys() & set(_SHARING):
        setattr(folder.state.settings, name, getattr(Settings(), name))
    if decision == "trust":
        _trust(folder.state, _unconfirmed(folder))
    elif decision == "replace":
        _replace(folder, Settings(**own), chosen)
    if unconfirmed := _unconfirmed(folder):
        raise _refusal(folder.root, unconfirmed)


def own_environment(folder: RunFolder) -> str | None:
    """Return the existing environment that a run used, if this user chose it on this machine."""
    path = folder.state.settings.environment
    return path if hash_value(["environment", path]) in _read_trusted(folder.state) else None


def _replace(folder: RunFolder, own: Settings, chosen: set[str]) -> None:
    """Replace the unconfirmed sensitive settings with the user's own.

    The model and executor settings that depend on them go too, unless they are among those just `chosen`.
    """
    state = folder.state
    # All of them, since one value puts others to use: an executor its host, or a server its models' names.
    names = _sensitive(folder).keys() - _confirmed(folder).keys()
    names |= set(_MODELS) - chosen if "model_url" in names else set()
    if "executor" in names:
        names |= set(_OF_AN_EXECUTOR[own.executor]) - chosen
    if "recording" in names:
        state.recording = SHIPPED_RECORDING
    names = (names & Settings.model_fields.keys()) - set(_IRREPLACEABLE)
    state.settings = Settings(**state.settings.model_dump() | own.model_dump(include=names))
    _trust(state, {name: value for name, value in _sensitive(folder).items() if name in names})


def _sensitive(folder: RunFolder) -> dict[str, Any]:
    """Collect the stored values that name an address, a program, a place outside the folder, or the sandbox."""
    state, settings = folder.state, folder.state.settings
    names = [
        *(name for name in _MODELS if (getattr(settings, name) or "").startswith(_SENSITIVE_MODELS)),
        *("model_url", "prices", *_SERVICES, "executor", "sandbox", "image", "environment"),
        *(name for group in _OF_AN_EXECUTOR.values() for name in group),
        *("experiment_mode", "agent", "agent_toolchain", "venue_kit", "knowledge_dir", *_SHARING),
    ]
    if settings.venue and not settings.venue.replace("-", "").replace("_", "").isalnum():
        names.append("venue")  # a path, and no id
    stored = settings.model_dump(exclude_defaults=True)
    values = {name: stored[name] for name in names if name in stored}
    if state.recording not in (None, SHIPPED_RECORDING):
        values["recording"] = state.recording
    if settings.experiment_mode != OWN_LOOP and (mode := field_of(folder.root).modes.get(settings.experiment_mode)):
        values["field_mode"] = mode.model_dump(mode="json", include={"command", "env", "read", "skills"})
    return values


def _unused(state: RunState) -> set[str]:
    """Name the settings that have no effect, given the others. They are asked about once they have."""
    settings = state.settings
    unused = {name for group in _OF_AN_EXECUTOR.values() for name in group} - set(_OF_AN_EXECUTOR[settings.executor])
    if settings.offline:
        unused |= set(_SERVICES)
    if settings.experiment_mode == OWN_LOOP:
        unused |= {"agent", "agent_toolchain"}
    if not settings.knowledge:
        unused |= {"knowledge_dir"}
    if not settings.venue:
        unused |= {"venue_kit"}
    return unused


def _confirmed(folder: RunFolder) -> dict[str, Any]:
    noted = _read_trusted(folder.state)
    return {name: value for name, value in _sensitive(folder).items() if hash_value([name, value]) in noted}


def _unconfirmed(folder: RunFolder) -> dict[str, Any]:
    settled = _confirmed(folder).keys() | _unused(folder.state)
    return {name: value for name, value in _sensitive(folder).items() if name not in settled}


def _trust(state: RunState, values: Mapping[str, Any]) -> None:
    noted = _read_trusted(state)
    if new := {hash_value([name, value]) for name, value in values.items()} - noted:
        try:
            write_json(_trust_file(state), sorted(noted | new))
        except OSError as error:
            raise BadInput(f"{home()} cannot be written to: {error.strerror}.", "Check LABWRIGHT_HOME.") from error


def _read_trusted(state: RunState) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads(read_text(_trust_file(state))))
    return set()


def _trust_file(state: RunState) -> Path:
    return home() / "trusted" / f"{hash_value([state.created, state.question])}.json"


def _refusal(root: Path, unconfirmed: Mapping[str, Any]) -> BadInput:
    listed = "".join(f"\n  {name} = {json.dumps(value)}" for name, value in unconfirmed.items())
    remedy = f"If you agree with them, run `labwright resume {shlex.quote(str(root))} --stored-settings trust`"
    remedy += " (`revise` takes the same flag)."
    if unconfirmed.keys().isdisjoint(_IRREPLACEABLE):
        remedy += " To use your own settings in their place, give `--stored-settings replace`."
    if flags := [flag for name, flag in _FLAGS.items() if name in unconfirmed]:
        remedy += f" You can also choose with {' and '.join(flags)}."
    cause = (
        "This run has stored settings that you have not chosen or confirmed on this machine. They say where keys and "
        f"data go, or what is run, so nothing was done:{listed}\n"
    )
    return BadInput(cause, remedy, resumable=False)
