"""What the machines have, and how many of a plan's trials they can run at once."""

import os
import platform
from collections import Counter
from dataclasses import dataclass

import psutil
from pydantic import Field, PositiveInt

from labwright.core.errors import RunFailed
from labwright.core.schema import Record
from labwright.experiments.plan import Plan
from labwright.sandbox import Python, Sandbox
from labwright.sandbox.gpu import list_gpus

MPS = "mps"


class Machine(Record):
    """The cores, memory, GPUs and Python that one worker offers to trials."""

    host: str = Field(max_length=255)
    cores: PositiveInt
    slots: PositiveInt
    """The most trials that it runs at once."""
    memory_mb: PositiveInt
    """For all its trials together."""
    gpus: dict[str, str] = {}
    """Their names, by their ids."""
    gpu_fault: str = Field("", max_length=2000)
    """Why it offers no GPU though it has a driver, with the remedy."""
    python: Python


def usable_cores(sandbox: Sandbox | None = None) -> list[int]:
    """Return the cores that this process may use, or that a job in this sandbox may."""
    if sandbox and sandbox.virtual_machine:
        return sandbox.virtual_machine.cores
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def survey(sandbox: Sandbox) -> Machine:
    cores, memory_mb = len(usable_cores(sandbox)), psutil.virtual_memory().total // 4 // 2**20
    if sandbox.virtual_machine:  # it runs little else
        memory_mb = sandbox.virtual_machine.memory_mb * 3 // 4
    machine = Machine(host=platform.node(), cores=cores, slots=cores, memory_mb=memory_mb, python=sandbox.python)
    try:
        machine.gpus = _gpus(sandbox)
    except RunFailed as error:  # of no concern to a plan that needs no GPU
        machine.gpu_fault = str(error)
    return machine


def _gpus(sandbox: Sandbox) -> dict[str, str]:
    """Return the GPUs that a job can use, by id. A container has no Metal."""
    if sandbox.python.system == "darwin" and sandbox.python.arm:
        return {MPS: "Apple GPU (MPS)"}
    return list_gpus()


@dataclass(frozen=True)
class Hardware:
    machines: list[Machine]
    jobs: int | None = None

    def __str__(self) -> str:
        return "; ".join(
            f"{count} workers, each with {text}" if count > 1 else text
            for text, count in Counter(map(_describe, self.machines)).items()
        )

    def misfit(self, plan: Plan) -> str:
        """Return a sentence on why no machine could run a trial of this plan, or "" if one could."""
        memory_mb, limits = plan.limits.memory_mb or 0, plan.limits
        if any(self._capacity(machine, plan) and memory_mb <= machine.memory_mb for machine in self.machines):
            return ""
        asked = {"core(s)": limits.cores, "MB of memory": limits.memory_mb, "GPU(s)": limits.gpus}
        wanted = ", ".join(f"{count} {unit}" for unit, count in asked.items() if count)
        faults = dict.fromkeys(machine.gpu_fault for machine in self.machines if limits.gpus and machine.gpu_fault)
        return " ".join([f"Each trial asks for {wanted}, and the trials run on {self}.", *faults])

    def parallel(self, plan: Plan) -> int:
        """Return how many of the plan's trials may run at once. Raise if no machine can run one."""
        capacity = sum(self._capacity(machine, plan) for machine in self.machines)
        if not capacity:
            raise RunFailed(self.misfit(plan), "Lower the plan's limits, or choose another executor.")
        return min(capacity, self.jobs or capacity)

    def threads(self, plan: Plan) -> int:
        return plan.limits.cores or max(1, min(machine.cores // machine.slots for machine in self.machines))

    def memory_mb(self, plan: Plan) -> int:
        """Return one trial's memory limit: the plan's, or else the smallest share that any machine can give a trial."""
        shares = (
            machine.memory_mb // capacity for machine in self.machines if (capacity := self._capacity(machine, plan))
        )
        return plan.limits.memory_mb or max(1, min(shares))

    def _capacity(self, machine: Machine, plan: Plan) -> int:
        limits, bounds = plan.limits, [machine.slots]
        if limits.memory_mb:
            bounds.append(max(1, machine.memory_mb // limits.memory_mb))
        if limits.cores or plan.timed:
            bounds.append(machine.cores // self.threads(plan))
        if limits.gpus:
            bounds.append(len(machine.gpus) // limits.gpus)
        return min(bounds)


def _describe(machine: Machine) -> str:
    gpus = " and ".join(f"{count} × {name}" for name, count in Counter(machine.gpus.values()).items())
    cores = "1 core" if machine.cores == 1 else f"{machine.cores} cores"
    return f"{cores}, {machine.memory_mb} MB of memory and {gpus or 'no GPU'}"
