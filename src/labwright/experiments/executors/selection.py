"""Makes the executor that the settings name. Each is imported only when it is chosen."""

import uuid
from importlib.util import find_spec
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.files import hash_value, read_text, write_text
from labwright.core.settings import Settings
from labwright.experiments.executors.protocol import Executor
from labwright.experiments.executors.worker import LocalExecutor, Worker
from labwright.experiments.existing_environment import locate
from labwright.sandbox.selection import in_container


def check_executor(settings: Settings) -> None:
    """Raise BadInput if the chosen executor lacks a setting or a library."""
    if settings.environment:
        _check_environment(settings.environment, settings)
    needed = {"ssh": "ssh_host", "folder": "sync_folder"}.get(settings.executor)
    if needed and not getattr(settings, needed):
        raise BadInput(
            f"The {settings.executor} executor needs the setting {needed}.",
            f"Put it in labwright.toml, or set LABWRIGHT_{needed.upper()}; see docs/machines.md.",
        )
    if settings.executor == "dask":
        if not (find_spec("distributed") and find_spec("dask_jobqueue")):
            raise BadInput("The dask executor needs Dask.", "Install Labwright with its extra: labwright[dask].")
        if settings.dask_cluster not in ("local", "slurm", "pbs") and ":" not in settings.dask_cluster:
            raise BadInput("The setting dask_cluster must be local, slurm, pbs or an address such as tcp://head:8786.")


def _check_environment(path: str, settings: Settings) -> None:
    remedy = "Leave out --environment, and list the packages in the plan or in a requirements.txt."
    if settings.executor != "local":
        raise BadInput(
            f"An existing environment serves only trials on this machine, and the executor is {settings.executor}.",
            f"{remedy} Or start Labwright where the environment is, such as inside a batch job.",
        )
    if in_container(settings.sandbox):
        raise BadInput(
            "This machine's environment cannot run in a container, whose system is another.",
            f"{remedy} With no package index, list none, and name an image that has them in the setting `image`.",
        )
    locate(path)


def choose_executor(settings: Settings, here: Worker, root: Path, scratch: Path, log: EventLog) -> Executor:
    check_executor(settings)
    if settings.executor == "local":
        return LocalExecutor(here)
    run = run_key(root)
    if settings.executor == "dask":
        from labwright.experiments.executors.dask_executor import DaskExecutor

        return DaskExecutor(settings, run, scratch, log)
    from labwright.experiments.executors.job_folder_executor import JobFolderExecutor
    from labwright.experiments.executors.ssh import SshTransport
    from labwright.experiments.executors.synced_folder import SyncedFolderTransport

    transport = SshTransport(settings, run, log) if settings.executor == "ssh" else SyncedFolderTransport(settings)
    return JobFolderExecutor(transport, run, scratch, log, settings.wait_seconds)


def run_key(root: Path) -> str:
    """Return the run's stored random key, by which a resumed run finds what it left with a worker."""
    file = root / "logs" / "executor_key.txt"
    if not file.exists():
        write_text(file, uuid.uuid4().hex)
    return hash_value(read_text(file))[:12]
