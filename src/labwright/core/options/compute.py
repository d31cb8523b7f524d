"""Where trials run, and in what."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, PositiveFloat, PositiveInt, StringConstraints

from labwright.core.schema import Record

SandboxName = Literal["auto", "bubblewrap", "landlock", "docker", "podman", "apptainer", "none"]
# Given to another program, which must not take it for an option.
Word = Annotated[str, StringConstraints(pattern=r"^[^-\s][^\n]*$")]
# A run may be resumed from another working folder.
Place = Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser().absolute()))]


class ComputeOptions(Record):
    executor: Literal["local", "ssh", "dask", "folder"] = "local"
    jobs: PositiveInt | None = None
    memory_mb: PositiveInt | None = None
    sandbox: SandboxName = "auto"
    worker_sandbox: SandboxName | None = None
    image: Word | None = None
    wait_seconds: PositiveFloat = 900
    ssh_host: Word | None = None
    ssh_config: Place | None = None
    ssh_python: Word = "python3"
    dask_cluster: str = "local"
    dask_batch_jobs: PositiveInt = 1
    sync_folder: Place | None = None
