"""The plan: experiments and hypotheses, as plan.yaml and experiment_plan.json hold them."""

import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import Field, ValidationError, field_validator, model_validator

from labwright.lab.design import Experiment, TrialLimits
from labwright.lab.hypotheses import Hypothesis
from labwright.lab.packages import check_package
from labwright.record.errors import BadInput
from labwright.record.schema import Record, explain

MAX_TRIALS = 100_000


class Plan(Record):
    question: str
    packages: list[str] = []
    """Names on PyPI, each with a version or without."""
    limits: TrialLimits = TrialLimits()
    """For each trial."""
    experiments: list[Experiment] = Field(min_length=1)
    hypotheses: list[Hypothesis] = []

    @field_validator("packages")
    @classmethod
    def _are_names(cls, packages: list[str]) -> list[str]:
        return [check_package(package) for package in packages]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for ids in ([item.id for item in self.experiments], [item.id for item in self.hypotheses]):
            if repeated := [name for name, count in Counter(ids).items() if count > 1]:
                raise ValueError(f"the id {repeated[0]!r} is used twice")
        for experiment in self.experiments:
            if unknown := set(experiment.needs) - set(self.by_id):
                raise ValueError(f"experiment {experiment.id} needs {min(unknown)!r}, which is not in the plan")
        try:
            self.in_order()
        except CycleError as error:
            raise ValueError(f"these experiments need each other in a cycle: {', '.join(error.args[1])}") from error
        if self.trial_count > MAX_TRIALS:
            raise ValueError(f"it has {self.trial_count:,} trials, and the limit is {MAX_TRIALS:,}")
        for hypothesis in self.hypotheses:
            hypothesis.check(self.by_id)
        return self

    @property
    def by_id(self) -> dict[str, Experiment]:
        return {experiment.id: experiment for experiment in self.experiments}

    @property
    def trial_count(self) -> int:
        return sum(experiment.trial_count for experiment in self.experiments)

    def in_order(self) -> list[Experiment]:
        """The experiments, each after those that it needs."""
        needs = {experiment.id: experiment.needs for experiment in self.experiments}
        return [self.by_id[name] for name in TopologicalSorter(needs).static_order()]

    def to_yaml(self) -> str:
        content = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


class _Loader(yaml.SafeLoader):
    """YAML as scientists mean it: 1e-3 is a number, `off`, 010 and 1:30 are text, and no key is repeated."""

    yaml_implicit_resolvers = {
        first: [
            (tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp", ":int", ":float"))
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number."""


_SCALARS = {
    "bool": r"(?i:true|false)",
    "int": r"[-+]?(0|[1-9][\d_]*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.(?i:inf|nan))",
}
for _class in (_Loader, _Dumper):
    for _tag, _pattern in _SCALARS.items():
        _class.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^{_pattern}$"), None)


def load_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate(yaml.load(path.read_bytes(), _Loader))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", "An experiment needs a plan.yaml.") from error
    except yaml.YAMLError as error:
        raise BadInput(f"{path.name} is not valid YAML: {' '.join(str(error).split())}.") from error
    except ValidationError as error:
        raise BadInput(f"{path.name} is not a valid plan: {explain(error)}.") from error
