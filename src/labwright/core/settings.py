"""Every setting of a run, and how they are loaded: flags, then LABWRIGHT_* variables, then `labwright.toml`.

The classes group the settings by subject, and `Settings` joins them into one flat set. Keys are never settings.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    create_model,
    field_validator,
)

from labwright.core.env import MODEL_KEY, PREFIX, configured
from labwright.core.errors import BadInput
from labwright.core.schema import Record, explaining
from labwright.core.source_discovery import declared_sources


def _url_without_secrets(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.username or parts.password or parts.query:
        raise ValueError("is saved with the run, so it must hold no key")
    return url.rstrip("/")


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


Address = Annotated[str, AfterValidator(_url_without_secrets)]
NameOrPath = Annotated[str, BeforeValidator(_path_as_text)]
# A run may be resumed from another working folder.
AbsolutePath = Annotated[NameOrPath, AfterValidator(_absolute)]
# Given to another program, which must not take it for an option.
Argument = Annotated[str, StringConstraints(pattern=r"^[^-\s][^\n]*$")]
SandboxName = Literal["auto", "bubblewrap", "landlock", "docker", "podman", "apptainer", "none"]

if TYPE_CHECKING:
    ServiceName = str
    _SourceAddresses = Record
else:
    # Each literature source adds its name to `services`, and the setting NAME_url.
    ServiceName = Literal[tuple(declared_sources())]
    _SourceAddresses = create_model(
        "_SourceAddresses",
        __base__=Record,
        **{
            f"{name}_url": (Address, Field(source.url, description="That service's address."))
            for name, source in declared_sources().items()
        },
    )


class LiteratureOptions(_SourceAddresses):
    """Literature."""

    offline: bool = False
    """Contact only the model and the package index: search no literature, and fetch no data set."""
    services: list[ServiceName] = list(declared_sources())
    """The scholarly services to search. In a variable, separate them with commas."""
    doi_url: Address = "https://doi.org"
    """Where a DOI that no service knows is looked up."""
    service_seconds: PositiveFloat = 30
    """How long to wait for a service's answer. A failed request is tried twice more."""
    service_pace: NonNegativeFloat = 1
    """Multiplies the waits between requests. Raise it if several runs search at once, and go below 1 only for a mirror
    of your own."""
    max_sources: PositiveInt = 20
    """The most works kept besides your own. Three times as many are screened."""
    web_search: bool = True
    """Let the model use its provider's web search for leads. Its charge has no upper bound, so it is off under `budget`
    or `max_tokens`. The relay, coding agents and `model_url` are not offered it."""

    @field_validator("services", mode="before")
    @classmethod
    def _split_the_names(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @property
    def service_urls(self) -> dict[str, str]:
        """The address of each service that may be asked."""
        return {} if self.offline else {name: getattr(self, f"{name}_url") for name in self.services}


class DataOptions(Record):
    """Public data sets and weights."""

    max_download_mb: PositiveInt = 2000
    """For all the data sets and weights that a run fetches. A set may have 500 files."""
    openml_url: Address = "https://api.openml.org"
    """OpenML's address."""
    huggingface_url: Address = "https://huggingface.co"
    """Hugging Face's address."""
    zenodo_url: Address = "https://zenodo.org"
    """Zenodo's address."""
    uci_url: Address = "https://archive.ics.uci.edu"
    """The UCI repository's address."""


class FieldOptions(Record):
    """The field, the venue and the prompts."""

    profile: NameOrPath | None = None
    """The field, by id or path. By default it is detected from the question."""
    venue: str | None = None
    """The journal or conference, by id or folder. The writer is given its sections and length, and the paper is
    exported in its layout."""
    venue_kit: NameOrPath | None = None
    """The venue's official style files: a folder, zip or file of up to 20 MB."""
    prompts: dict[str, str] = {}
    """Text to add to a stage's prompts, by the stage's name."""
    skills: list[str] = []
    """Folders with a SKILL.md, or folders of such folders. A skill goes to the `stages` in its front matter, by default
    the design, the code and the repairs. With `keywords`, it serves only questions that have one."""

    @field_validator("skills", mode="before")
    @classmethod
    def _split_a_search_path(cls, value: object) -> object:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value).split(os.pathsep)
        return [str(path) for path in value] if isinstance(value, list | tuple) else value


class AgentOptions(Record):
    """Outside coding agents."""

    experiment_mode: NameOrPath = "sandbox"
    """Who experiments: `sandbox` is Labwright's own researcher. For an outside coding agent, give `agentic`,
    `stat_agent`, `biology_agent`, `collider_agent`, a field's mode or a YAML file."""
    agent: str | None = None
    """That outside agent: `claude`, `codex`, `openclaw`, `nanobot` or `acp:NAME`."""
    agent_toolchain: NameOrPath | None = None
    """A folder that it may read and run. Its `bin/` goes on the `PATH`, and every folder with a SKILL.md into the
    workspace."""
    agent_seconds: PositiveFloat | None = None
    """The time for one session of it. By default, the mode's."""
    agent_turns: PositiveInt | None = None
    """The turns of one session. By default, the mode's."""


class SteeringOptions(Record):
    """Pauses, the budget, and what is asked of the study."""

    pause: str | None = None
    """Where the run waits for you: `gates`, `copilot`, `phases`, `steps`, `none`, or stages' names with commas between.
    By default `gates` on a terminal, and otherwise `none`."""
    auto_approve: bool = False
    """Pass the gates without asking. The flag outranks a run's stored `pause`; the setting does not."""
    alpha: float | None = Field(default=None, gt=0, le=0.5)
    """The two-sided significance level, shared by all of a study's tests. By default the level that the question
    states, or else 0.05."""
    debate: bool = False
    """Hold a panel's debate on the approach and on the results."""
    length: Literal["brief", "paper"] = "paper"
    """`paper` allows 3,000 words and eight figures and tables, and `brief` 1,200 words and three. The rest goes to a
    supplement."""
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Dollars for the whole run. It pauses before a call whose worst case could pass this. Refused for a model with no
    known price."""
    max_tokens: PositiveInt | None = None
    """The same limit in input and output tokens, for a server whose price is unknown."""
    max_minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Working time, without pauses. It is checked before each call and stage, and cuts short no call or trial."""

    @field_validator("pause", mode="before")
    @classmethod
    def _join_stages(cls, value: object) -> object:
        stages = [value] if isinstance(value, int) else value
        return ",".join(map(str, stages)) if isinstance(stages, list | tuple) else value


class ComputeOptions(Record):
    """Where trials run."""

    executor: Literal["local", "ssh", "dask", "folder"] = "local"
    """Where the trials run."""
    jobs: PositiveInt | None = None
    """The most trials at a time. By default one a core, or on a Dask cluster one a thread."""
    memory_mb: PositiveInt | None = None
    """For all of one machine's trials together. By default a quarter of its memory, or a Dask worker's limit."""
    copy_data_mb: NonNegativeInt = 200
    """The most data that are copied into the run folder, smallest files first. The rest are read where they are, so
    they must stay there unchanged, or be copied in with `labwright pack`. Files that need pseudonyms or hold a secret,
    and the web app's uploads, are always copied."""
    sandbox: SandboxName = "auto"
    """`auto` takes bubblewrap or else Landlock on Linux, and elsewhere Docker or else Podman. One that is named and
    missing is an error. With `none`, code has your files and your network."""
    worker_sandbox: SandboxName | None = None
    """The sandbox on other machines, where it differs from this one's."""
    image: Argument | None = None
    """A container's image, which needs `/bin/sh` and `python3`, 3.8 or later. For Apptainer it may be a `.sif` file or
    a folder. By default the field's, if it is here, or else `docker.io/library/python:3.X-slim`."""
    environment: AbsolutePath | None = None
    """An existing virtual or conda environment, or a Python, to use read-only in place of installing packages. It must
    not change during the run. Only for the executor `local`, and not in a container."""
    read_requirements: bool = True
    """Install the packages that the given code lists, in the first of `uv.lock`, `requirements.txt` and
    `pyproject.toml`. Only names, versions and hashes are taken: no address, other index or build."""
    wait_seconds: PositiveFloat = 900
    """How long to wait for a worker or a lost connection. Then the run stops, and can be resumed."""
    ssh_host: Argument | None = None
    """A name from `~/.ssh/config`, or `user@host`."""
    ssh_config: AbsolutePath | None = None
    """A file for `ssh -F`, in place of your own."""
    ssh_python: Argument = "python3"
    """The host's Python, 3.11 or later."""
    dask_cluster: str = "local"
    """`local`, `slurm`, `pbs`, or a scheduler's address such as `tcp://head:8786`."""
    dask_batch_jobs: PositiveInt = 1
    """How many Slurm or PBS jobs to keep running. They are held for the whole run."""
    sync_folder: AbsolutePath | None = None
    """For the executor `folder`: the synced folder, as this machine sees it."""


class MemoryOptions(Record):
    """The knowledge base."""

    knowledge: bool = True
    """Read and write notes. The demo and `labwright agent` never do, nor does a blinded run before it opens its
    data."""
    knowledge_dir: AbsolutePath | None = None
    """The notes' folder. By default `knowledge` under `LABWRIGHT_HOME`."""
    project: str | None = None
    """Notes advise only runs of their own project. It is a name, or a folder that starts with `/`, `./`, `../` or `~/`.
    By default, the nearest folder with a `labwright.toml` or a git repository, or else the one that holds the run or
    its `runs/`."""
    knowledge_from: list[str] = []
    """Other projects whose notes are advice too, or `*` for all. In a variable, separate them with commas."""

    @field_validator("knowledge_from", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


class Price(Record):
    """What a model costs, in dollars for a million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cached_input: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Settings(
    LiteratureOptions, DataOptions, FieldOptions, AgentOptions, SteeringOptions, ComputeOptions, MemoryOptions
):
    """Models, and the size of the study.

    With the groups that it inherits, these are all the settings of a run.
    """

    model: str | None = None
    """`provider:name`, `relay`, `acp:NAME`, or a name on the server at `model_url`. By default, the key that is set
    chooses."""
    model_url: str | None = None
    """An OpenAI-compatible server, to which every model's name but `relay` then belongs."""
    strong_model: str | None = None
    """For the researcher, in place of `model`."""
    standard_model: str | None = None
    """For the referee, the reader of the paper, debaters and `ask`."""
    fast_model: str | None = None
    """For those who read the literature, and check claims and citations."""
    fallback_model: str | None = None
    """Takes over a conversation whose model refuses or keeps failing."""
    max_output_tokens: PositiveInt | None = None
    """Tokens in one reply. Under a budget the default is 32,000, which is reserved before each call, so a lower value
    lets a run spend closer to its budget."""
    context_tokens: PositiveInt | None = None
    """The context that the researcher's conversation must fit; it is compacted at 65%. By default the model's, if that
    is known, or else 128,000. Set it for a server of your own."""
    max_turns: PositiveInt = 60
    """Model calls in one conversation."""
    request_seconds: PositiveFloat = 900
    """The time for one attempt at a model call."""
    retry_minutes: float = Field(default=30, ge=0, allow_inf_nan=False)
    """How long to ride out an overload or a rate limit. A fallback model takes over after two minutes."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How much the models reason, which is billed as output. A known model gets the nearest level that it has. By
    default, the provider's."""
    prices: dict[str, Price] = {}
    """Your own prices by model, in place of the list prices: `input`, `output` and perhaps `cached_input`, in dollars
    for a million tokens. In a variable, as JSON."""
    check_model: bool = True
    """Begin a run with a tool call to each model that is new on this machine."""

    mode: Literal["discovery", "demo"] = "discovery"
    """After a hypothesis that was not supported, `discovery` may test another. `demo` makes one pass; unlike `labwright
    demo`, it asks your model."""
    max_iterations: PositiveInt = 3
    """The most rounds of hypotheses. They share the significance level equally, used or not. A run on given data has
    one."""

    max_trials: PositiveInt = 400
    """The most trials that the researcher may plan in a round."""
    max_hours: PositiveFloat = 2
    """The most hours that those trials may take, by the pilot's estimate."""
    packages: list[str] = []
    """Installed from the start, beside numpy, scipy, pandas and matplotlib. In a variable, separate them with
    spaces."""

    @field_validator("packages", mode="before")
    @classmethod
    def _split_a_variable(cls, value: object) -> object:
        return value.split() if isinstance(value, str) else value

    @field_validator("prices", mode="before")
    @classmethod
    def _read_json_in_a_variable(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("model_url")
    @classmethod
    def _is_an_address_without_secrets(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("must be an address such as http://localhost:11434/v1")
            if parts.username or parts.password or parts.query:
                raise ValueError(f"is saved with the run, so it must hold no key; put that in {MODEL_KEY}")
        return url

    def of_the_machine(self) -> dict[str, Any]:
        """Return the settings that say how trials run here, and none about the model or the study."""
        return self.model_dump(include=set(ComputeOptions.model_fields))

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """Return a validated copy with the changes that are not None."""
        with explaining("A setting is wrong", "See docs/reference/settings.md."):
            return Settings(**self.model_dump() | {key: value for key, value in changes.items() if value is not None})


def load_settings(
    flags: Mapping[str, Any], config: Path | None = None, defaults: Mapping[str, Any] | None = None
) -> Settings:
    """Load the settings from the flags, the variables and the settings file, over the profile's `defaults`.

    Flags come first, then variables such as `LABWRIGHT_MAX_TURNS`, then `.env`, then `labwright.toml` or `--config`,
    then the field's defaults. The two files are read from the working folder, unless that lies in a run folder. An
    unknown key is an error. Keys are no settings: they come from variables or `.env`, and are never saved.
    """
    file, from_file, from_variables = configured(config)
    settings = Settings().changed(defaults or {})
    for origin, values in ((file, from_file), (f"the {PREFIX}* variables", from_variables), ("the options", flags)):
        try:
            settings = settings.changed(values)
        except BadInput as error:
            raise BadInput(f"{error.cause} It comes from {origin}.", error.remedy) from error
    return settings
