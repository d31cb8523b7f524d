"""The pilot: the experimentalist's code, run by our runner from clean on a few seeds that never count."""

from collections.abc import Callable, Sequence

from labwright.core.errors import BadInput
from labwright.lab.environment import PackagesUnavailable
from labwright.lab.frozen import PLAN_FILE, Frozen
from labwright.lab.plan import load_plan
from labwright.lab.results import PICTURES
from labwright.lab.runner import lay_out_inputs
from labwright.lab.sandbox import remove_tree
from labwright.lab.trial import Trial
from labwright.models import Rejected, Seen
from labwright.pipeline.resources import estimate_seconds, pilot_of
from labwright.pipeline.tools.pictures import several_for_model
from labwright.pipeline.tools.workbench import Workbench
from labwright.pipeline.views import describe_failures, describe_results


class Pilot:
    def __init__(self, bench: Workbench, rules: Callable[[Frozen], None], max_hours: float) -> None:
        """`rules` raises Rejected for a plan or code that the study does not allow."""
        self._bench = bench
        self._lab = bench.lab
        self._rules = rules
        self._max_hours = max_hours
        self._shown: set[str] = set()

    async def run_pilot(self) -> Seen:
        """Run plan.yaml as the real run will, from clean, but on a few seeds. Shows results, errors and figures, and
        puts every experiment's outputs under inputs/. An experiment whose files have not changed is not run again."""
        frozen, trials = await self._run()
        remove_tree(self._bench.inputs)
        for experiment in frozen.plan.experiments:
            own = [trial for trial in trials if trial.experiment == experiment.id and trial.status == "ok"]
            lay_out_inputs(experiment, own, self._lab.root, self._bench.inputs)
        changed = {trial.experiment for trial in trials if trial.id not in self._shown}
        self._shown = {trial.id for trial in trials}
        new = [trial for trial in trials if trial.experiment in changed]
        figures = {
            f"{trial.experiment}.{name}": trial.folder(self._lab.root) / figure.path
            for trial in new
            for name, figure in trial.results.figures.items()
            if figure.path.lower().endswith(PICTURES)
        }
        report = [describe_results(new, self._lab.root), *self._faults(frozen, trials)]
        if same := [name for name in frozen.plan.by_id if name not in changed]:
            report.append(f"As in the last pilot: {', '.join(same)}.")
        report.append(f"At this pace the whole plan takes about {self._hours(frozen, trials) * 3600:,.0f} s.")
        report += [f"The figures, in order: {', '.join(figures)}."] if figures else []
        return Seen("\n\n".join(report), several_for_model(figures.values(), self._bench.folder))

    async def passed(self) -> tuple[Frozen, list[Trial]]:
        frozen, trials = await self._run()
        if faults := self._faults(frozen, trials):
            raise Rejected("The pilot did not pass, so the work is not finished.\n\n" + "\n\n".join(faults))
        return frozen, trials

    async def _run(self) -> tuple[Frozen, list[Trial]]:
        try:
            plan = load_plan(self._bench.locate(PLAN_FILE))
            plan.packages = list(dict.fromkeys([*self._bench.packages, *plan.packages]))
            frozen = await self._lab.freeze(plan, self._bench.workspace)
        except (BadInput, PackagesUnavailable) as error:
            raise Rejected(str(error)) from error
        except PermissionError as error:
            raise Rejected("A file in your folder cannot be read. Mend its permissions.") from error
        self._rules(frozen)
        return frozen, await self._lab.run(pilot_of(frozen), pilot=True)

    def _faults(self, frozen: Frozen, trials: Sequence[Trial]) -> list[str]:
        faults = [failures] if (failures := describe_failures(trials, self._lab.root)) else []
        paths = {figure.path for trial in trials for figure in trial.results.figures.values()}
        faults += [f"Save {path} as a PNG file." for path in sorted(paths) if not path.lower().endswith(PICTURES)]
        if (hours := self._hours(frozen, trials)) > self._max_hours:
            faults.append(f"The whole plan would take {hours:.2g} hours, and the limit is {self._max_hours:g}.")
        return faults

    def _hours(self, frozen: Frozen, trials: Sequence[Trial]) -> float:
        return estimate_seconds(frozen.plan, trials, self._lab.hardware.parallel(frozen.plan)) / 3600
