"""The facts that the experiment's own code reported: estimates, tables and figures.

A trial's table may have 5,000 cells, and an experiment's tables about 50,000; a note names any that is left out. A
figure may be PNG, JPEG, SVG or a PDF of one page, and an experiment's first 40 are kept. An SVG that refers to a
picture in another file is refused. Labwright's own figures cover an experiment's first six metrics.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labwright.core.rule_versions import RulesVersion
from labwright.evidence.builder import EvidenceBuilder, FactNames, Kind
from labwright.evidence.fact_names import unused, word_for, words
from labwright.evidence.facts import Figure, Table
from labwright.evidence.number_format import print_column, print_fact, print_with_error
from labwright.evidence.table_format import print_table, printed_columns
from labwright.evidence.tables import NONE, join_intervals, make_table, show_interval
from labwright.experiments.cells import show_cell
from labwright.experiments.trial import Attachment, Trial
from labwright.experiments.trial_tables import parse_cell, read_table
from labwright.stats.inference import Untestable

MOST_TABLE_CELLS = 5_000
MOST_EXPERIMENT_CELLS = 50_000
MOST_FIGURES = 40
_LABEL_COLUMNS = 3


def add_reported(
    builder: EvidenceBuilder,
    names: FactNames,
    trials: Sequence[Trial],
    root: Path,
    rules: RulesVersion,
    *,
    replicated: bool,
) -> None:
    """Add the estimates, tables and figures that one experiment's successful trials reported."""
    stemmed = []
    for trial in trials:
        group = names.group(trial.condition, trial.cell)
        stemmed.append((f"{group}.seed_{trial.seed}" if replicated else group, trial))
    _add_estimates(builder, names, stemmed, replicated, rules)
    _add_tables(builder, names, stemmed, root, rules)
    _add_figures(builder, names, stemmed)


def _add_estimates(
    builder: EvidenceBuilder,
    names: FactNames,
    trials: Sequence[tuple[str, Trial]],
    replicated: bool,
    rules: RulesVersion,
) -> None:
    spelt = word_for(name for _, trial in trials for name in trial.results.estimates)
    rows, facts, entries, errors = [], [], [], {}
    for stem, trial in trials:
        for name, estimate in trial.results.estimates.items():
            low, high = estimate.ci or (None, None)
            about = f"{name} {names.about(trial.condition, trial.cell)}"
            about += f" ({estimate.method})" if estimate.method else ""
            values = {"value": estimate.value, "ci_low": low, "ci_high": high, "se": estimate.se, "p": estimate.p}
            facts.append(
                builder.add_statistics(f"{stem}.{spelt[name]}", values, about, [trial.id], estimate.unit or "")
            )
            value = facts[-1]["value"]
            builder.short_names.append((f"{stem}.{spelt[name]}", value))
            place = [trial.condition if names.data.has_conditions else NONE, show_cell(trial.cell) or NONE]
            numbers = [print_fact(builder.evidence.facts[value]), show_interval(low, high)]
            rows.append([name, *place, *numbers, estimate.unit or NONE, estimate.method or NONE])
            entries.append((estimate.value, estimate.ci))
            if rules > 1 and estimate.se and not estimate.ci and estimate.scale in (None, "linear"):
                errors[len(rows) - 1] = print_with_error(estimate.value, estimate.se)
    if rows and not replicated:  # over seeds they are in the summary table
        header = ["Quantity", "Condition", "Cell", "Estimate", "Interval", "Unit", "Method"]
        caption = f"Estimates from {names.data.experiment}, with the intervals that its code computed."
        if rules > 1:
            join_intervals(header, rows, 3, 4, entries)
            for index, text in errors.items():
                rows[index][3] = text
            caption += " A number after ± is a standard error." if errors else ""
        ids = [trial.id for _, trial in trials]
        statistics = ("value ci_low ci_high se", "ci_low ci_high", "", "")
        builder.add_table(make_table(f"{names.experiment}.estimates", caption, header, rows, ids, facts, statistics))


def _captions(names: FactNames, reported: Sequence[tuple[Trial, str, Attachment]]) -> dict[tuple[str, str], str]:
    """Caption tables or figures, by trial and name. A caption that is used more than once also names its trial."""
    uses = Counter(item.caption for _, _, item in reported if item.caption)
    seeds_differ = len({trial.seed for trial, _, _ in reported}) > 1
    captions = {}
    for trial, name, item in reported:
        about = names.about(trial.condition, trial.cell) + (f", seed {trial.seed}" if seeds_differ else "")
        own = f"{item.caption.removesuffix('.')} ({about})." if uses[item.caption] > 1 else item.caption
        captions[trial.id, name] = own or f"{name} {about}."
    return captions


def _add_tables(
    builder: EvidenceBuilder, names: FactNames, trials: Sequence[tuple[str, Trial]], root: Path, rules: RulesVersion
) -> None:
    spelt = word_for(name for _, trial in trials for name in trial.results.tables)
    captions = _captions(names, [(trial, *item) for _, trial in trials for item in trial.results.tables.items()])
    room, faults = MOST_EXPERIMENT_CELLS, []
    for stem, trial in trials:
        for name in trial.results.tables:
            try:
                if room <= 0:
                    raise Untestable(f"its tables have more than {MOST_EXPERIMENT_CELLS:,} cells in all")
                header, *rows = read_table(trial, name, root, MOST_TABLE_CELLS + 2, rules)
                if len(header) * len(rows) > MOST_TABLE_CELLS:
                    raise Untestable(f"the table {name!r} has more than {MOST_TABLE_CELLS:,} cells")
            except Untestable as error:
                faults.append(str(error))
                continue
            room -= len(header) * len(rows)
            table_name = unused(f"{stem}.{spelt[name]}", builder.evidence.tables)
            caption = captions[trial.id, name]
            table = Table(name=table_name, caption=caption, header=header, rows=rows, trials=[trial.id])
            _add_table(builder, table, rules)
    for fault in dict.fromkeys(faults):
        builder.notes.append(f"Not every table of {names.data.experiment} is shown or can be cited, because {fault}.")


def _add_table(builder: EvidenceBuilder, table: Table, rules: RulesVersion) -> None:
    """Make a fact of every cell, then print the cells rounded, a column at a time."""
    labels, label_columns = _row_labels(table.rows)
    columns = words(table.header)
    rounded: list[list[tuple[list[str], float]]] = [[] for _ in columns]
    for label, row_word, row in zip(labels, words(labels), table.rows, strict=True):
        facts: list[list[str]] = [[] for _ in row]
        table.cell_facts.append(facts)
        for place, text in enumerate(row):
            if not text:
                continue
            value = parse_cell(text)
            about = f"{table.header[place]} for {label} in the table {table.name}"
            # A whole number may be a year or a code, and a label a level such as 0.9995: neither is rounded.
            verbatim = isinstance(value, int) or (place < label_columns and len(text) <= 8)
            kind: Kind = "setting" if verbatim and place < label_columns else "result"
            facts[place] = [builder.add(f"{table.name}.{row_word}.{columns[place]}", value, about, kind, table.trials)]
            if rules == 1 and not isinstance(value, str):
                row[place] = text.replace("-", "−")
                if not verbatim:
                    rounded[place].append((row, value))
    for place, cells in enumerate(rounded):
        printed = _print_cells([row[place] for row, _ in cells], [value for _, value in cells])
        for (row, _), text in zip(cells, printed, strict=True):
            row[place] = text
    if rules > 1:
        groups = printed_columns(table.header, table.rows)
        table.cell_facts = [
            [[name for at in group for name in row[at]] for group in groups] for row in table.cell_facts
        ]
        table.header, table.rows = print_table(table.header, table.rows, label_columns)
    builder.add_table(table)


def _print_cells(written: list[str], values: list[float]) -> list[str]:
    """Round a column as the first statistical rules did, so that their runs still verify."""
    if all(re.fullmatch(r"−?\d*\.\d{1,4}", text) and len(text.strip("−0.")) <= 7 for text in written):
        decimals = max((len(text.partition(".")[2]) for text in written), default=0)
        return [text + "0" * (decimals - len(text.partition(".")[2])) for text in written]
    return print_column(values)


def _row_labels(rows: list[list[str]]) -> tuple[list[str], int]:
    """Name rows by the fewest leading columns that tell them apart, else by number. Long decimals are no names."""
    for count in range(1, min(_LABEL_COLUMNS + 1, len(rows[0]) if rows else 0)):
        if any(isinstance(parse_cell(row[count - 1]), float) and len(row[count - 1]) > 8 for row in rows):
            break
        labels = [" ".join(row[:count]) for row in rows]
        if len(set(labels)) == len(rows):
            return labels, count
    return [f"row {number}" for number in range(1, len(rows) + 1)], 0


def _add_figures(builder: EvidenceBuilder, names: FactNames, trials: Sequence[tuple[str, Trial]]) -> None:
    spelt = word_for(name for _, trial in trials for name in trial.results.figures)
    captions = _captions(names, [(trial, *item) for _, trial in trials for item in trial.results.figures.items()])
    figures = [
        Figure(
            name=f"{stem}.{spelt[name]}",
            caption=captions[trial.id, name],
            path=(trial.folder(Path()) / attachment.path).as_posix(),
            trials=[trial.id],
        )
        for stem, trial in sorted(trials, key=lambda item: item[1].seed)
        for name, attachment in trial.results.figures.items()
    ]
    for figure in figures[:MOST_FIGURES]:
        builder.add_figure(figure)
    if len(figures) > MOST_FIGURES:
        drawn = f"The trials of {names.data.experiment} drew {len(figures)} figures"
        builder.notes.append(f"{drawn}, and only the first {MOST_FIGURES} are shown.")
