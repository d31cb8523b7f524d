"""Decides what each column of a table means, from its name and the pattern of its values, or else asks the user."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NoReturn

import numpy as np
import pandas as pd

from labwright.core.errors import BadInput
from labwright.core.table_layout import Counts, TableLayout
from labwright.evidence.results_table import averaging, names, outcomes, own_table, trackers, units, unsupported
from labwright.evidence.results_table.columns import Columns, fold, listed, unclear
from labwright.evidence.results_table.faults import refuse_faults
from labwright.evidence.results_table.numbers import MISSING, read_numbers, stray_words

EVERY_ROW = "row"
"""As the unit, this says that the rows are independent."""
_ALIKE = "repeat alike in every group, as doses or paired subjects do"


def choose_layout(
    columns: Columns, unit: str | None, metrics: Sequence[str], event: str | None, summaries: bool
) -> TableLayout:
    """Find the role of each column, given the `unit`, `metrics` and `event` that the user named.

    With `summaries`, rows may hold counts, or means with their SDs.
    """
    finder = _RoleFinder(columns, unit, metrics)
    if event is not None or not (columns.is_own or trackers.is_tracker_export(columns)):
        finder.read_survival(event)
    if columns.is_own:
        finder.read_own_table()
    else:
        finder.read_users_table(summaries)
    return finder.finish()


class _RoleFinder:
    """Finds each column's role, and takes it out of `open`. The columns of numbers that remain are metrics."""

    def __init__(self, columns: Columns, unit: str | None, metrics: Sequence[str]) -> None:
        self.columns = columns
        self.by = list(columns.by)
        self.chosen = columns.find(metrics, "--metric", also=["status"])
        known = {fold(name) for name in columns.cells}
        self.independent = unit is not None and fold(unit) == EVERY_ROW and EVERY_ROW not in known
        parts = []
        if unit is not None and not self.independent:
            parts = [unit] if fold(unit) in known else unit.split("/")
        self.unit = columns.find(parts, "--unit", also=["condition", "seed"])
        self.paired = bool(self.unit) and "condition" not in self.unit
        self.unit = [name for name in self.unit if name != "condition"]
        if parts and not self.unit:
            raise BadInput("The condition cannot be the unit.", "Name the column of subjects, animals or plots.")
        roles = [*self.by, *self.chosen, *self.unit, *columns.covariates, "status" if "status" not in self.unit else ""]
        if twice := next((name for name in roles if roles.count(name) > 1), None):
            raise BadInput(f"The column {twice!r} has two roles.", "Rename it, or give it to one option only.")
        self.open = [name for name in columns.others if name not in roles]
        self.failures: dict[str, dict[str, str]] = {}
        self.notes: list[str] = []
        self.cautions: list[str] = []
        self.yes: dict[str, str] = {}
        self.event: str | None = None
        self.counts: Counts | None = None

    def take(self, fits: Callable[[str], bool], what: str = "") -> list[str]:
        """Take the columns that fit out of the open ones, with a note of `what` they are, if that is given."""
        taken = [name for name in self.open if fits(name)]
        self.open = [name for name in self.open if name not in taken]
        if what and taken:
            self.notes.append(f"Not compared, as {what}: {listed(taken).removesuffix('.')}.")
        return taken

    def add_to_grid(self, name: str) -> None:
        self.take(name.__eq__)
        self.by.append(name)
        pool = "" if self.columns.has_seeds else f" If all rows are independent, --unit {EVERY_ROW} pools them."
        self.notes.append(
            f"The values of {name!r} repeat in every group, so the groups are compared separately for each.{pool} "
            f"With --unit '{name}', each counts as one value."
        )

    def read_survival(self, event: str | None) -> None:
        """Take a time as the only metric, if a column says whether it ended in an event."""
        if not (found := outcomes.find_survival(self.columns, self.chosen, event)):
            return
        time, self.event, yes = found
        if self.event in (time, *self.by, *self.unit, *self.columns.covariates):
            raise BadInput(f"The column {self.event!r} has two roles.", "Give it to one option only.")
        self.chosen, self.yes[self.event] = [time], yes
        self.take(lambda name: name in (time, self.event))
        self.notes.append(f"{time!r} is the time to an event where {self.event!r} is {yes}, and is censored elsewhere.")
        if unused := [name for name in self.open if name in self.columns.numbers and not self._is_label(name)]:
            self.notes.append(f"Only --metric or --covariate brings in the other columns: {listed(unused)}.")

    def _read_answers(self, tracker: bool) -> None:
        """Read the outcomes that are written as yes and no as 1 and 0."""
        columns = self.columns
        candidates = self.chosen or ([] if tracker else self.open)
        for name, yes in outcomes.find_answers(columns, candidates, bool(self.chosen)).items():
            self.yes[name], columns.numbers[name] = yes, outcomes.indicator(columns, name, yes)
            self.notes.append(f"In {name!r}, {yes!r} counts as 1, so its mean is the share of {yes!r}.")

    def read_own_table(self) -> None:
        columns = self.columns
        self.failures = {"status": trackers.find_failures(columns, tracker=False)["status"]}
        if recorded := own_table.recorded_parameters(columns):
            parameters, grid = recorded
            self.by += self.take(grid.__contains__)
        elif self.unit and not self.chosen:
            raise BadInput(
                f"{columns.path} is a table of Labwright's without its run folder, so its grid is not known.",
                "With --unit, also name the metrics with --metric.",
            )
        elif self.chosen or columns.count("condition", "seed", *self.by) < columns.rows:
            # The metrics are known, or else the repeated trials will be refused with the advice to name the grid.
            parameters = [name for name in self.open if name not in columns.numbers]
        else:
            succeeded = np.array([cell not in self.failures["status"] for cell in columns.cells["status"]])
            parameters = own_table.evident_parameters(columns, self.open, succeeded)
        self.take(parameters.__contains__, "they are settings of the trials")

    def read_users_table(self, summaries: bool) -> None:
        columns = self.columns
        tracker = trackers.is_tracker_export(columns)
        found = trackers.find_failures(columns, tracker, skip=list(self.yes))
        self.failures = {name: statuses for name, statuses in found.items() if name not in self.chosen}
        self.take(self.failures.__contains__)
        runs = []
        if tracker:
            bookkeeping = self.take(
                lambda name: trackers.is_bookkeeping(name) and name not in names.STEP, "they are bookkeeping"
            )
            runs = [name for name in bookkeeping if name in names.REPLICATE]
        labels = runs + self.take(self._is_label, "they only label the rows")
        settings = self.take(lambda name: self._is_setting(name, tracker), "they are settings")
        if columns.sheet.measured:
            self.take(lambda name: name in columns.numbers and _is_carried(columns, name), "they are no groups")
        refuse_faults(columns, filter(self._must_be_numbers, self.chosen or self.open))
        if not summaries and self._read_counts(labels):
            return
        self._read_answers(tracker)
        labels = self._keep_measurands_apart(labels)
        self._find_named_grid(settings, labels, tracker)
        if not (self.unit or self.independent):
            self._find_unit(labels)
            self.cautions += averaging.on_clusters(columns, self.unit, labels)
        self._find_times(tracker)
        if self.unit:
            self._account_for_averaging(labels)
        if not (self.independent or self._seeds_pair_rows()):
            if not self.unit:
                self._find_grid_among(labels)
            self._ask_about_repeats(labels)
        if tracker:
            self.take(self._is_fixed_by_the_condition, "they never vary within a group")
        elif not (self.chosen or columns.has_seeds or columns.sheet.measured) and len(self._numeric) > 1:
            self.notes.append(_on_unnamed_outcomes(self._numeric))

    def _must_be_numbers(self, name: str) -> bool:
        """Whether a column mixes words and numbers, and can be neither labels nor yes and no."""
        columns = self.columns
        if name in columns.numbers or not stray_words(name, columns.cells[name]):
            return False
        may_label = name in names.FACTOR or self._is_alike(name) or units.looks_like_a_unit(columns, name, self.by)
        return (name in self.chosen or not may_label) and not columns.values(name) & names.ANSWERS

    def _keep_measurands_apart(self, labels: Sequence[str]) -> list[str]:
        """Split the comparison by a column that says what a row measures, such as a gene. Returns the other labels."""
        columns = self.columns
        individuals = [[name] for name in labels if name in names.PERSON or name in names.ORGANISM]
        owners = [[], self.unit, *([] if self.unit else individuals), ["seed"] if columns.has_seeds else []]
        for name in [*labels, *self.open]:
            says_what = name in names.MEASURAND or (name in names.QUANTITY and self.independent)
            if not says_what or name in columns.numbers:
                continue
            # A patient's one mutated gene describes the patient.
            describes = any(columns.determines(["condition", *self.by, *owner], name) for owner in owners)
            if not describes and columns.spread(name, self.by).shared >= 0.5 and self._has_every_label(name):
                self.take(name.__eq__)
                self.by.append(name)
                self.notes.append(f"{name!r} says what was measured, so the groups are compared separately for each.")
        return [name for name in labels if name not in self.by]

    def _account_for_averaging(self, labels: Sequence[str]) -> None:
        """Say which times a unit's mean covers, and ask before it covers things that may be of different kinds."""
        columns = self.columns
        individuals = [name for name in labels if name in names.PERSON or name in names.ORGANISM]
        series = ["condition", *self.by, *self.unit, *individuals]
        for name in columns.others:
            if name in (*series, *self._numeric, *self.yes, *self.failures, *columns.covariates):
                continue
            is_a_time = name in names.OCCASION or (name in names.TIME and (name not in self.open or self._recurs(name)))
            if is_a_time and not columns.determines(series, name):
                self.cautions.append(averaging.on_times(columns, self.unit, name))
            elif name in self.open and name not in columns.numbers and self._has_every_label(name):
                averaging.ask_if_of_several_kinds(columns, self.unit, series, name)

    def _is_label(self, name: str) -> bool:
        counts = name in names.ROW_NUMBER or name in names.OCCASION
        if units.names_a_unit(self.columns, name) or (counts and self.columns.can_label(name)) or name in names.DATE:
            return True
        values = self.columns.numbers.get(name)
        counts_rows = values is not None and len(values) > 5 and bool(values[0] <= 1 and (np.diff(values) == 1).all())
        return counts_rows and name not in names.OUTCOME and [name] != self._numeric[-1:]

    def _is_setting(self, name: str, tracker: bool) -> bool:
        usual = tracker and name in names.FACTOR and name in self.columns.numbers
        return name in names.SETTING or trackers.is_parameter(name, tracker) or usual

    def _is_fixed_by_the_condition(self, name: str) -> bool:
        columns = self.columns
        replicated = int((columns.codes(name) >= 0).sum()) > columns.count("condition", *self.by)
        return name in columns.numbers and replicated and columns.determines(["condition", *self.by], name)

    @property
    def _numeric(self) -> list[str]:
        return [name for name in self.chosen or self.open if name in self.columns.numbers]

    def _is_only_metric(self, name: str) -> bool:
        numeric = (other for other in self.chosen or self.open if other in self.columns.numbers)
        return list(islice(numeric, 2)) == [name]

    def _recurs(self, name: str) -> bool:
        return bool(self.columns.codes(name).max() < self.columns.rows / 3)

    def _is_alike(self, name: str) -> bool:
        """Whether a column's values repeat alike in every condition. The only column of numbers never counts."""
        columns = self.columns
        repeats = columns.codes(name).max() < columns.rows * 0.7
        return bool(repeats) and not self._is_only_metric(name) and columns.spread(name, self.by).alike

    def _read_counts(self, labels: Sequence[str]) -> bool:
        """Say whether the table is one of counts, and take its columns if so. Other summaries are refused."""
        columns = self.columns
        if self.chosen:
            return False
        strata = [name for name in self.open if self._is_alike(name)]
        keys = [name for name in columns.others if name in names.SETTING or name in strata]
        several = columns.count("condition", *self.by) < columns.rows
        identified = columns.has_seeds or bool(self.unit) or any(name not in names.PLACE for name in labels)
        replicated = several and (identified or columns.count("condition", *self.by, *keys, *labels) < columns.rows)
        if not (found := unsupported.find_counts(columns, self._numeric, [*strata, *self.by], replicated)):
            return False
        if self.unit or columns.has_seeds or not (read := outcomes.read_counts(columns, found, self.by)):
            unsupported.refuse_counts(columns, found)
        outcome, self.counts = read
        self.chosen = [outcome]
        self.take(lambda name: name not in found, "they are no part of the counts")
        self._read_answers(tracker=False)
        relation = {"all": "out of", "others": "against", "row": "counted in"}[self.counts.of]
        self.notes.append(f"This is a table of counts of individuals: {outcome!r} {relation} {self.counts.column!r}.")
        return True

    def _find_named_grid(self, settings: list[str], labels: list[str], tracker: bool) -> None:
        """Make a grid of the settings, and of the usual factors, whose values recur in every condition."""
        columns = self.columns
        repeated = columns.has_seeds and columns.count("condition", "seed", *self.by) < columns.rows
        if self.independent or (repeated and not self.failures and not self.unit):
            return  # repeated seeds are refused with the advice to name the grid
        varied = [name for name in settings if not columns.determines(["condition", *self.by], name)]
        # In a random search each run has its own values, and the runs are draws from one distribution.
        search = any(columns.count(name) > columns.rows * 0.75 for name in varied)
        factors = [name for name in self.open if name in names.FACTOR or name in names.STEP]
        individuals = self.unit or [name for name in labels if name in names.PERSON or name in names.ORGANISM]
        for name in varied + factors:
            if any(columns.count(unit) > 1 and columns.determines([name], unit) for unit in individuals):
                continue  # each individual has a value of its own, as with a dose by body weight
            spread = columns.spread(name, self.by)
            if name in factors:
                is_grid = self._factor_is_a_grid(name, labels, tracker)
            else:
                is_grid = spread.alike or (spread.shared >= 0.5 and spread.most > 1 and not search)
            if self._seeds_pair_rows() and not repeated:
                is_grid = is_grid and spread.repeats > 1 and columns.determines(["seed"], name)
            if is_grid and self._has_every_label(name):
                self.add_to_grid(name)
        pooled = [name for name in varied if not columns.determines(["condition", *self.by], name)]
        if pooled and not (tracker or columns.has_seeds or self.unit or trackers.is_parameter(pooled[0], tracker)):
            raise unclear(
                f"In {columns.path}, the setting {pooled[0]!r} varies within a condition, but not alike in all of "
                "them, so it is unclear which rows to compare.",
                f"Give --by '{pooled[0]}' to keep its values apart, or --unit {EVERY_ROW} if each row is an "
                "independent draw.",
                ["--by", pooled[0]],
                ["--unit", EVERY_ROW],
            )
        if pooled:
            self.notes.append(f"The rows of a condition are taken as draws of these settings: {listed(pooled)}.")

    def _factor_is_a_grid(self, name: str, labels: Sequence[str], tracker: bool) -> bool:
        """Whether a usual factor was set by design. An ordinary category splits nothing, and a doubt is asked about."""
        columns = self.columns
        spread, is_text = columns.spread(name, self.by), name not in columns.numbers
        balanced = self._is_alike(name)
        # Numbers in unequal groups may have been measured, unless they are doses.
        if not (balanced or ((is_text or name in names.DOSE) and spread.shared >= 0.75 and 1 < spread.most <= 12)):
            return False
        if tracker or columns.has_seeds or name in names.QUANTITY or any(label in names.SEED for label in labels):
            return True
        individuals = self.unit or [label for label in labels if label in names.PERSON or label in names.ORGANISM]
        describes_them = (
            is_text
            and name not in names.DOSE
            and bool(individuals or any(other in names.TRAIT for other in columns.others))
            and (not individuals or columns.determines(["condition", *self.by, *individuals], name))
        )
        if balanced:
            return not describes_them
        if not (describes_them or self.unit):
            unit = individuals[0] if individuals else EVERY_ROW
            raise unclear(
                f"In {columns.path}, the values of {name!r} occur in every condition, but in groups of unequal size, "
                "so it may be part of the design or an ordinary category.",
                f"Give --by '{name}' to compare within each of its values, or --unit '{unit}' for one comparison.",
                ["--by", name],
                ["--unit", unit],
            )
        self.take(name.__eq__)
        self.notes.append(f"{name!r} does not split the comparison. To compare within its values, give --by '{name}'.")
        return False

    def _seeds_pair_rows(self) -> bool:
        return not self.unit and self.columns.has_seeds and self.columns.spread("seed", self.by).crossed

    def _has_every_label(self, name: str) -> bool:
        """Whether every row that gave a result has a value in the column, unless its experiment has none."""
        lacking = self.columns.codes(name) < 0
        for column, statuses in self.failures.items():
            lacking &= np.array([cell not in statuses for cell in self.columns.cells[column]])
        experiments = self.columns.group()
        return not np.isin(experiments[lacking], experiments[self.columns.codes(name) >= 0]).any()

    def _find_unit(self, labels: list[str]) -> None:
        columns = self.columns
        labels = [name for name in labels if units.names_a_unit(columns, name)]
        candidates = [] if columns.has_seeds else [name for name in self.open if not self._is_only_metric(name)]
        unfamiliar = [name for name in candidates if units.looks_like_a_unit(columns, name, self.by)]
        factors = [name for name in candidates if name not in names.TIME and self._is_alike(name)] if labels else []
        if (unit := units.choose_unit(columns, labels, unfamiliar, factors, self.by)) is None:
            return
        measured = unit in columns.numbers and (not columns.is_consecutive(unit) or [unit] == self._numeric[-1:])
        if unit in unfamiliar and (measured or columns.count(unit) < 6):
            self._ask(unit, "each belong to one condition, and repeat as the labels of subjects do")
        self.take(lambda name: name == unit or (name in unfamiliar and name not in columns.numbers))
        self.unit = [unit]
        self.paired = units.is_paired(columns, unit, self.by, self._numeric)

    def _find_times(self, tracker: bool) -> None:
        """Set aside the columns that say when a row was measured. A `time` that was itself measured stays."""
        columns = self.columns
        series = ["condition", *self.by, *self.unit]
        has_series = bool(self.unit) and columns.count(*series) < columns.rows
        for name in [name for name in self.open if name in names.TIME or name in names.STEP]:
            if name not in columns.numbers or self._is_only_metric(name):
                continue
            orders_rows = has_series and _orders_rows(columns, name, series)
            if name in names.STEP and orders_rows and self._has_every_label(name):
                self.add_to_grid(name)  # the mean over a training curve is no result
            elif orders_rows or (name in names.STEP and tracker) or _is_calendar(columns, name):
                self.take(name.__eq__, "they are times of measurement")
            elif not (columns.has_seeds or self.independent or self.unit) and self._is_alike(name):
                self.add_to_grid(name)
            elif self.paired and self._is_fixed_by_the_condition(name):
                self.take(name.__eq__, "they are times of measurement")

    def _find_grid_among(self, labels: Sequence[str]) -> None:
        """Make a grid of visits that repeat alike, which must not be pooled where no column names the unit."""
        for name in labels:
            if name in names.OCCASION and self._is_alike(name) and self._has_every_label(name):
                self.add_to_grid(name)

    def _ask_about_repeats(self, labels: Sequence[str]) -> None:
        """Ask, at once, about the sites and the unfamiliar columns whose values repeat alike in every condition."""
        alike = [name for name in labels if not self.unit and name in names.PLACE and self._is_alike(name)]
        columns = self.columns
        series = ["condition", *self.by, *self.unit]
        if self.paired and columns.count(*series) >= 1.5 * columns.count(*self.by, *self.unit):
            traits = [name for name in self._numeric if columns.determines(self.unit, name)]
            self.take(lambda name: name in traits and traits != self._numeric, "they describe each individual")
        for name in list(self.open):
            if name in names.TRAIT or name in names.OUTCOME or name in self.yes or self._is_only_metric(name):
                continue
            if self.unit and (name not in columns.numbers or self.chosen):
                continue  # a unit's mean covers all its rows
            if not self._is_alike(name):
                if not (self.unit or alike) and units.may_be_a_shared_unit(columns, name, self.by):
                    self._ask(name, "occur in every condition with several rows, as the labels of subjects do")
            elif self.unit and columns.is_consecutive(name) and _orders_rows(columns, name, series):
                self.take(name.__eq__, "they only number the measurements")
            elif not self._is_alike_by_chance(name):
                alike.append(name)
        if len(alike) > 1:
            grid = " ".join(f"--by '{name}'" for name in alike[:20])
            raise unclear(
                f"In {columns.path}, the values of the columns {listed(map(repr, alike))} {_ALIKE}.",
                f"Give {grid} to compare separately for each. Otherwise give --unit for one that names what was "
                f"sampled, --metric for all that were measured, or --unit {EVERY_ROW} if the rows are independent.",
                [word for name in alike[:20] for word in ("--by", name)],
                ["--unit", EVERY_ROW],
            )
        if alike:
            self._ask(alike[0], _ALIKE)

    def _is_alike_by_chance(self, name: str) -> bool:
        """Whether a column repeats alike only because it holds scores on a short scale.

        A real grid stands before the metrics, or has one order in every condition.
        """
        columns = self.columns
        if not columns.is_whole(name) or np.nanmax(np.abs(columns.numbers[name])) > 10:
            return False
        signs = [name in self._numeric[:1], _in_one_order(columns, name)]
        return not (all(signs) if columns.values(name) == {"0", "1"} else any(signs))

    def _ask(self, name: str, pattern: str) -> NoReturn:
        """Raise BadInput that asks the user for an ambiguous column's role."""
        could_be = name in self.columns.numbers or outcomes.meaning_yes(outcomes.answers(self.columns, name))
        metric = ", name it and the other metrics with --metric if it was measured" if could_be else ""
        raise unclear(
            f"In {self.columns.path}, the values of the column {name!r} {pattern}.",
            f"Give --by '{name}' to compare separately for each, or --unit '{name}' if it names what was "
            f"sampled{metric}, or give --unit {EVERY_ROW} if the rows are independent.",
            ["--by", name],
            ["--unit", name],
            ["--unit", EVERY_ROW],
        )

    def finish(self) -> TableLayout:
        columns = self.columns
        wanted = self.chosen or self.open
        refuse_faults(columns, wanted)
        # This refuses a metric of which only some cells are percentages.
        read_numbers(
            columns.sheet, {n: columns.cells[n] for n in wanted if n not in columns.numbers}, may_mix=lambda _: False
        )
        metrics, ignored = [], []
        for name in wanted:
            if name not in columns.numbers:
                text = next(cell for cell in columns.cells[name] if cell not in MISSING)
                ignored.append(f"The column {name!r} holds text such as {text[:40]!r}, so it is no metric.")
            elif np.isnan(columns.numbers[name]).all():
                ignored.append(f"The column {name!r} is empty.")
            else:
                metrics.append(name)
        if not metrics or (self.chosen and ignored):
            causes = [] if metrics else [f"{columns.path} has no column of numbers to analyse."]
            raise BadInput(
                " ".join(causes + (self.notes + ignored)[:4]),
                "Give each metric a column of bare numbers, with any unit in the header, and name it with --metric "
                "if it was taken for something else.",
            )
        return TableLayout(
            metrics=metrics,
            yes=self.yes,
            counts=self.counts,
            event=self.event,
            covariates=columns.covariates,
            by=self.by,
            unit=self.unit,
            paired=self.paired,
            failures=self.failures,
            cautions=self.cautions,
            notes=self.notes + ignored,
        )


def _on_unnamed_outcomes(metrics: Sequence[str]) -> str:
    first, last, named = metrics[0], metrics[-1], listed(map(repr, metrics))
    if all(name in names.MOMENT for name in metrics):
        return (
            f"{named} are times of measurement, and the groups are compared at each. For one test of the last, "
            f"adjusted for the first, give --metric '{last}' --covariate '{first}'."
        )
    return (
        f"No outcome was named, so each of these is taken as one: {named}. "
        f"Name yours with --metric, as in --metric '{last}'."
    )


def _is_carried(columns: Columns, name: str) -> bool:
    """Whether a column of a wide table is neither one of its groups nor a possible grid."""
    return name not in columns.sheet.measured and not any(name in n for n in (names.FACTOR, names.STEP, names.TIME))


def _orders_rows(columns: Columns, name: str, series: Sequence[str]) -> bool:
    """Whether a column tells the rows of each series apart by a shared schedule, or by always rising."""
    group = columns.group(*series)
    longest = np.bincount(group).max()
    if longest < 2 or columns.count(*series, name) < columns.rows * 0.9:
        return False
    order = np.argsort(group, kind="stable")
    steps = np.diff(columns.numbers[name][order])[np.diff(group[order]) == 0]
    return bool(columns.codes(name).max() < longest * 1.5 or (len(steps) >= 8 and (steps > 0).all()))


def _is_calendar(columns: Columns, name: str) -> bool:
    values = columns.numbers[name]
    return names.plain_words(name) == "year" and not ((values < 1800) | (values > 2200)).any()


def _in_one_order(columns: Columns, name: str) -> bool:
    """Whether every condition has the same values in the same order."""
    orders = pd.Series(columns.codes(name)).groupby(columns.codes("condition")).agg(tuple)
    return bool(orders.nunique() == 1)
