"""What `analyze` makes of tables with units, grids, a tracker's columns, or rows that are no trials."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from labwright.cli.analyze import analyze
from labwright.core.errors import BadInput
from labwright.experiments.results_table import write_results_table
from labwright.experiments.trial import Results, Trial

ARMS = ["control", "drug"]


@pytest.fixture
def noise():
    random = np.random.default_rng(0)
    return lambda scale=1: round(random.normal(10, scale), 4)


def summarise(path, *flags, baseline="control"):
    result = CliRunner().invoke(analyze, [str(path), "--baseline", baseline, "--json", *flags], catch_exceptions=False)
    return json.loads(result.stdout)


def analysed(header, rows, *flags, baseline="control"):
    pd.DataFrame(list(rows), columns=header.split(",")).to_csv("table.csv", index=False)
    return summarise("table.csv", *flags, baseline=baseline)


def compared(header, rows, *flags, baseline="control"):
    return analysed(header, rows, *flags, baseline=baseline)["comparisons"]


def unit_means(rows, condition):
    """Of rows that begin with the unit and the condition, and end with the value."""
    frame = pd.DataFrame([row for row in rows if row[1] == condition])
    return frame.groupby(0)[frame.columns[-1]].mean()


def assert_welch_on_units(comparisons, rows):
    [item] = comparisons
    expected = stats.ttest_ind(unit_means(rows, "drug"), unit_means(rows, "control"), equal_var=False)
    assert (item["test"], item["p"]) == ("Welch t", pytest.approx(expected.pvalue))


def assert_paired_on_units(comparisons, rows, arms=ARMS):
    [item] = comparisons
    gaps = (unit_means(rows, arms[1]) - unit_means(rows, arms[0])).dropna()
    assert (item["test"], item["n"], item["p"]) == ("paired t", len(gaps), pytest.approx(stats.ttest_1samp(gaps, 0)[1]))


@pytest.mark.parametrize("name", ["subject", "Subject ID", "patient_id", "MouseNo", "plot", "donor", "id", "ferret"])
@pytest.mark.parametrize("label", [int, "U{:02}".format], ids=["numbers", "text"])
def test_a_units_rows_give_one_value(noise, name, label):
    rows = [(label(unit), ARMS[unit > 5], noise() + unit % 3) for unit in range(1, 11) for _ in range(2 + unit % 3)]
    assert_welch_on_units(compared(f"{name},condition,weight", rows), rows)


@pytest.mark.parametrize("name", ["visit", "Period", "week", "time"])
def test_the_time_of_a_visit_is_no_metric(noise, name):
    rows = [(unit, ARMS[unit > 4], 2 * visit, noise()) for unit, visit in product(range(1, 9), range(3))]
    assert_welch_on_units(compared(f"patient,condition,{name},weight", rows), rows)


def test_a_time_that_was_measured_stays_a_metric(noise):
    rows = [(unit, ARMS[unit > 4], noise(), noise()) for unit, _ in product(range(1, 9), range(3))]
    assert [item["metric"] for item in compared("subject,condition,time,force", rows)] == ["time", "force"]


def test_the_cage_is_the_unit_if_its_mice_got_one_condition(noise):
    rows = [(cage, ARMS[cage > 3], 10 * cage + mouse, noise()) for cage, mouse in product(range(1, 7), range(3))]
    assert_welch_on_units(compared("cage,condition,mouse,weight", rows), rows)


def test_patients_who_were_assigned_within_sites_are_the_units(noise):
    rows = [(patient, ARMS[patient % 2], patient // 6, noise()) for patient in range(12)]
    assert_welch_on_units(compared("patient,condition,site,weight", rows), rows)


def test_numbered_replicates_with_several_rows_are_averaged_and_not_paired(noise):
    rows = [(replicate, arm, noise()) for arm, replicate, _ in product(ARMS, range(1, 4), range(5))]
    assert_welch_on_units(compared("replicate,condition,area", rows), rows)


@pytest.mark.parametrize(
    ("name", "first", "arms", "spread"),
    [
        ("subject", 31, ARMS, 0),
        ("animal", 1, ["before", "after"], 0),
        ("participant", 1, ["silence", "music"], 0),
        ("mouse", 1, ARMS, 5),
    ],
    ids=["own labels", "points in time", "people", "labels that predict values"],
)
def test_units_under_both_conditions_are_paired(noise, name, first, arms, spread):
    units = range(first, first + 8)
    rows = [(unit, arm, noise() + spread * unit) for arm, unit, _ in product(arms, units, range(2))][::-1]
    assert_paired_on_units(compared(f"{name},condition,score", rows, baseline=arms[0]), rows, arms)


def test_units_numbered_from_one_in_each_group_are_asked_about(noise):
    rows = [(unit, arm, noise()) for arm, unit, _ in product(ARMS, range(1, 7), range(2))]
    with pytest.raises(BadInput, match="--unit 'condition/mouse'"):
        compared("mouse,condition,weight", rows)
    assert_welch_on_units(compared("mouse,condition,weight", rows, "--unit", "condition/mouse"), rows)
    assert_paired_on_units(compared("mouse,condition,weight", rows, "--unit", "Mouse"), rows)


def test_a_value_of_each_subjects_own_is_no_grid(noise):
    rows = [(unit, arm, 2.5 * unit, noise()) for arm, unit in product(ARMS, range(11, 17))]
    assert_paired_on_units(compared("subject,condition,dose,score", rows), rows)


def test_a_label_with_another_sex_in_each_group_is_two_individuals(noise):
    rows = [(unit, arm, "fm"[(unit + len(arm)) % 2], noise()) for arm, unit in product(ARMS, range(1, 7))]
    assert_welch_on_units(compared("subject,condition,sex,weight", rows), rows)


def test_a_unit_that_is_named_only_in_its_first_row_is_refused(noise):
    rows = [(None if visit else f"P{unit}", ARMS[unit > 3], noise()) for unit, visit in product(range(8), range(2))]
    with pytest.raises(BadInput, match="line 3: the row has no patient"):
        compared("patient,condition,weight", rows)


def test_the_user_can_say_that_rows_are_independent(noise):
    rows = [(f"maker {unit}", ARMS[unit > 2], noise()) for unit, _ in product(range(6), range(4))]
    assert compared("brand,condition,weight", rows, "--unit", "row")[0]["n"] == 12


@pytest.mark.parametrize(
    ("name", "levels"), [("lr", [0.1, 0.01]), ("dose_mg", [5, 50]), ("dataset", ["iris", "wine"]), ("epoch", [1, 2])]
)
def test_a_setting_that_repeats_in_every_condition_is_a_grid(noise, name, levels):
    rows = [(arm, level, noise()) for arm, level, _ in product(ARMS, levels, range(3))]
    found = [(item["metric"], item["where"], item["n"]) for item in compared(f"condition,{name},loss", rows)]
    assert found == [("loss", {name: level}, 3) for level in levels]


@pytest.mark.parametrize("levels", [[0.5, 1.5, 4.5], [8, 16, 32], ["x", "y", "z"]])
def test_an_unfamiliar_column_that_repeats_alike_is_asked_about(noise, levels):
    rows = [(level, arm, noise()) for arm, level, _ in product(ARMS, levels, range(2))]
    with pytest.raises(BadInput, match=r"--by 'quux' to compare separately for each, or --unit 'quux'"):
        compared("quux,condition,loss", rows[:-1])
    assert len(compared("quux,condition,loss", rows, "--by", "quux")) == 3
    assert_paired_on_units(compared("quux,condition,loss", rows, "--unit", "quux"), rows)


def unequal_groups(noise, levels):
    return [(f"VG{7 * n + 100}", ARMS[n % 2], "fm"[n % 3 > 0], levels[n % 7 // 3], noise()) for n in range(40)]


@pytest.mark.parametrize("header", ["Hospital No,condition,sex", "patient,condition,ward", "plot,condition,farm"])
@pytest.mark.parametrize("names_the_unit", [False, True])
def test_a_category_of_individuals_splits_the_comparison_only_on_request(noise, header, names_the_unit):
    rows, flags = unequal_groups(noise, ["S", "M", "L"]), ["--unit", header.split(",")[0]] * names_the_unit
    found = analysed(f"{header},Surgery size,pain", rows, *flags)
    assert_welch_on_units(found["comparisons"], rows)
    assert "hospitals" not in json.dumps(found)
    assert len(compared(f"{header},Surgery size,pain", rows, *flags, "--by", "Surgery size")) == 3


def test_a_balanced_category_of_patients_splits_nothing(noise):
    rows = [(f"P{n}", *cell[:2], noise()) for n, cell in enumerate(product(ARMS, "SML", range(3)), 11)]
    assert_welch_on_units(compared("patient,condition,Surgery size,pain", rows), rows)


@pytest.mark.parametrize(("name", "levels"), [("dose", [5, 10, 50]), ("dataset", ["iris", "wine", "digits"])])
def test_a_factor_with_unequal_groups_is_asked_about(noise, name, levels):
    rows = [(arm, level, value) for _, arm, _, level, value in unequal_groups(noise, levels)]
    with pytest.raises(BadInput, match=f"--by '{name}' to compare within each of its values, or --unit 'row'"):
        compared(f"condition,{name},loss", rows)


def test_a_column_that_was_asked_about_can_be_named_as_a_metric(noise):
    rows = [(arm, level, noise()) for arm, level in product(ARMS, [2, 3, 5])]
    assert [item["metric"] for item in compared("condition,leaves,mass", rows, "--metric", "leaves")] == ["leaves"]


def test_coarse_metrics_are_no_grid():
    random = np.random.default_rng(0)
    rows = [(arm, *random.integers(1, 6, 3)) for arm, _ in product(ARMS, range(12))]
    assert [item["metric"] for item in compared("condition,q1,q2,q3", rows)] == ["q1", "q2", "q3"]


def write_own_table(noise, folder, *, seeds, records):
    """Two conditions that set `strength`, on a grid of `span`. The first metric depends on the condition alone."""
    trials = []
    for number, (arm, span, seed) in enumerate(product(ARMS, [0.5, 1.5], range(seeds))):
        results = Results(metrics={"weights": 100.0 * len(arm), "loss": noise()})
        place = {"condition": arm, "cell": {"span": span}, "params": {"strength": len(arm) / 10, "span": span}}
        trials.append(Trial(id=f"t{number}", experiment="main", seed=seed, status="ok", results=results, **place))
        if records:
            trials[-1].folder(folder).mkdir(parents=True)
            (trials[-1].folder(folder) / "record.json").write_text(trials[-1].model_dump_json())
    write_results_table(trials, folder / "deliverables")
    return folder / "deliverables/results_table.csv"


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_our_own_table_in_its_run_folder_is_read_by_the_record(noise, seeds, suffix):
    table = write_own_table(noise, Path("run"), seeds=seeds, records=True).with_suffix(suffix)
    found = [(item["metric"], item["where"]["span"]) for item in summarise(table)["comparisons"]]
    assert found == list(product(["weights", "loss"], [0.5, 1.5]))


def test_our_own_table_alone_is_read_as_far_as_its_columns_show(noise):
    table = write_own_table(noise, Path("copy"), seeds=1, records=False)
    with pytest.raises(BadInput, match=r"parameters or metrics: weights\. .*--metric"):
        summarise(table, "--by", "span")
    assert {item["metric"] for item in summarise(table, "--by", "span", "--metric", "loss")["comparisons"]} == {"loss"}


# A tracker's own columns, and their values in a run that finished and in one that did not. A function gives noise.
EXPORTS = {
    "wandb": ("Name,State,Created,Runtime,lr", ["r", "finished", "2024-05-01", float, 0.1], {"State": "crashed"}),
    "wandb api": ("name,state,_runtime,_step,_timestamp", ["r", "finished", float, 99, float], {"state": "killed"}),
    "mlflow": ("run_id,status,start_time,params.depth", [str, "FINISHED", float, 3], {"status": "FAILED"}),
    "optuna": ("number,duration,params_x,state", [float, float, float, "COMPLETE"], {"state": "PRUNED"}),
    "ray": (
        "done,training_iteration,time_this_iter_s,time_total_s,pid,config/c",
        [True, 10, float, float, float, float],
        {"done": False, "training_iteration": 2},
    ),
    "ray console": ("Trial name,status,iter", [str, "TERMINATED", 10], {"status": "ERROR"}),
    "neptune": ("sys/state,sys/failed,sys/size,parameters/c", ["Inactive", False, float, 2], {"sys/failed": True}),
    "comet": ("experimentKey,durationMillis,hasCrashed,curr_step", [str, float, False, float], {"hasCrashed": True}),
    "script": ("exit_code", [0], {"exit_code": 137}),
}


@pytest.mark.parametrize(("header", "usual", "failure"), EXPORTS.values(), ids=EXPORTS)
def test_a_trackers_failed_run_is_left_out_and_its_bookkeeping_is_no_metric(noise, header, usual, failure):
    def run(arm, accuracy, **changes):
        cells = [{float: noise(), str: f"r{noise()}"}.get(cell, cell) for cell in usual]
        return [*(dict(zip(header.split(","), cells, strict=True)) | changes).values(), arm, accuracy]

    rows = [run(arm, 0.8 + 0.1 * (arm == "drug") + seed / 100) for arm, seed in product(ARMS, range(4))]
    found = analysed(f"{header},condition,acc", [*rows, run("drug", 0.01, **failure)])
    assert [(item["metric"], item["estimate"]) for item in found["comparisons"]] == [("acc", pytest.approx(0.1))]
    assert "line 10" in found["notes"][0]


def test_a_crashed_run_is_named_and_its_rerun_counts(noise):
    rows = [(f"{arm}-{seed}", "finished", 60, arm, seed, noise()) for arm, seed in product(ARMS, range(3))]
    found = analysed("Name,State,Runtime,condition,seed,acc", [("first-try", "crashed", 5, "drug", 1, 0), *rows])
    assert [(item["test"], item["n"]) for item in found["comparisons"]] == [("paired t", 3)]
    assert "first-try on line 2 (crashed)" in found["notes"][0]


def test_a_trackers_name_for_the_seed_pairs_the_runs(noise):
    rows = [(seed, arm, "FINISHED", noise()) for arm, seed in product(ARMS, range(4))]
    assert_paired_on_units(compared("params.seed,condition,status,metrics.acc", rows), rows)


def test_training_curves_are_compared_step_by_step(noise):
    runs = product(ARMS, range(3))
    rows = [(noise(), step, noise(), f"{arm}{run}", arm) for arm, run in runs for step in range(100, 400, 100)]
    found = [
        (item["metric"], item["where"], item["n"]) for item in compared("Wall time,Step,Value,run,condition", rows)
    ]
    assert found == [("Value", {"Step": step}, 3) for step in (100, 200, 300)]


def test_outside_a_tracker_runtime_is_a_metric_and_a_state_is_a_place(noise):
    rows = [(arm, seed, ["Ohio", "Utah"][seed % 2], noise()) for arm, seed in product(ARMS, range(4))]
    assert [(item["metric"], item["n"]) for item in compared("condition,seed,state,runtime", rows)] == [("runtime", 4)]


def test_an_event_that_is_recorded_at_every_visit_is_no_survival_time():
    rows = [(unit, ARMS[unit > 4], week, int(week > unit)) for unit, week in product(range(1, 9), [2, 4, 8])]
    assert_welch_on_units(compared("patient,condition,week,relapse", rows), rows)


def test_the_other_columns_of_a_survival_table_can_be_analysed(noise):
    rows = [(arm, noise(), row % 2, noise()) for arm, row in product(ARMS, range(6))]
    assert [item["metric"] for item in compared("condition,time,event,mass", rows, "--metric", "mass")] == ["mass"]


@pytest.mark.parametrize(
    ("header", "rows", "seems"),
    [
        ("wins,losses,draws", [(12, 68, 4), (21, 43, 9)], "table of counts"),
        ("dead,total", [(2, 20), (5, 31), (4, 25), (9, 18)], "table of counts"),
        ("outcome,count", [("red", 12), ("red", 21), ("blue", 68), ("blue", 43)], "table of counts"),
        ("mean,sd,n", [(5.1, 1.2, 20), (6.3, 1.4, 18)], "summary statistics"),
        ("acc_mean,acc_std", [(0.8, 0.02), (0.9, 0.01)], "summary statistics"),
        ("Mean,SEM,N", [(5.1, 0.2, 20), (6.3, 0.4, 18), (4.9, 0.3, 12), (6.6, 0.1, 15)], "summary statistics"),
    ],
)
def test_rows_that_sum_up_many_observations_are_refused(header, rows, seems):
    with pytest.raises(BadInput, match=seems):
        compared(f"condition,{header}", [(ARMS[place % 2], *row) for place, row in enumerate(rows)])


@pytest.mark.parametrize("header", ["reward_mean,reward_std", "correct,total"])
def test_trials_may_report_a_spread_or_a_count(noise, header):
    rows = [(arm, seed, round(noise(3)), 50) for arm, seed in product(ARMS, range(5))]
    assert compared(f"condition,seed,{header}", rows)[0]["test"] == "paired t"


def test_outcomes_of_zero_or_one_get_fishers_test():
    outcomes = {"control": [1] * 1 + [0] * 9, "drug": [1] * 6 + [0] * 5}
    [item] = compared("condition,cured", [(arm, outcome) for arm in ARMS for outcome in outcomes[arm]])
    assert (item["test"], item["p"]) == ("Fisher exact", pytest.approx(stats.fisher_exact([[1, 9], [6, 5]]).pvalue))


def test_the_interval_of_two_proportions_is_newcombes():
    from statsmodels.stats.proportion import confint_proportions_2indep

    [item] = compared("condition,cured", [("control", 0)] * 7 + [("drug", 1)] * 5 + [("drug", 0)] * 3)
    assert item["ci"] == pytest.approx(confint_proportions_2indep(5, 8, 0, 7, method="newcomb"))


def test_paired_outcomes_of_zero_or_one_get_mcnemars_test():
    outcomes = {"control": [0] * 7 + [1] * 3, "drug": [1] * 6 + [0, 0, 1, 1]}
    rows = [(100 + subject, arm, outcome) for arm in ARMS for subject, outcome in enumerate(outcomes[arm])]
    [item] = compared("subject,condition,cured", rows)
    assert (item["test"], item["p"]) == ("exact McNemar", pytest.approx(stats.binomtest(6, 7).pvalue))


LIVES = [310, 720, 455, 900, 128, 900, 644, 587, 900, 812, 233, 900]


@pytest.mark.parametrize(
    ("header", "ended", "lasted"),
    [
        ("Standzeit,Durchläufer", 0, 1),
        ("escape_latency,found_platform", "yes", "no"),
        ("solve time (s),timeout", False, True),
        ("mileage,state", "worn out", "in service"),
    ],
)
def test_times_that_pile_up_where_a_column_flags_them_get_no_t_test(header, ended, lasted):
    rows = [(ARMS[row % 2], life, lasted if life == 900 else ended) for row, life in enumerate(LIVES)]
    with pytest.raises(BadInput, match="seems to hold survival data"):
        compared(f"condition,{header}", rows)


@pytest.mark.parametrize("header", ["megacycles,Run-out", "hours,failed", "km,suspended", "days_to_molting,molted"])
def test_times_that_are_censored_at_any_point_are_known_by_their_flag(noise, header):
    rows = [(arm, noise(), int(row % 3 > 0)) for arm, row in product(ARMS, range(6))]
    with pytest.raises(BadInput, match="seems to hold survival data"):
        compared(f"condition,{header}", rows)


def test_a_score_at_its_ceiling_is_not_censored():
    rows = [(ARMS[row % 2], life, int(life == 900)) for row, life in enumerate(LIVES)]
    assert compared("condition,reward,solved", rows)[0]["test"] == "Welch t"


def test_a_time_beside_an_unrelated_flag_is_compared():
    rows = [(ARMS[row % 2], life, int(row % 3 == 1)) for row, life in enumerate(LIVES)]
    assert compared("condition,minutes,smoker", rows)[0]["test"] == "Welch t"


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Eier,Larven", [(140, 52), (95, 61)]),
        ("wafers,scrap,scrap share", [(200, 14, 0.07), (160, 24, 0.15)]),
        ("nests found,fledged,mean mass", [(40, 22, 18.4), (31, 9, 17.2)]),
        ("left,right", [(31, 12), (14, 27)]),
        ("deaths", [(12,), (21,)]),
        ("deaths,person-years", [(12, 400.5), (21, 380.2)]),
        ("larvae exposed,moribund", [(30, 4), (22, 9), (41, 6), (35, 17)]),
    ],
)
def test_counts_are_known_whatever_their_names(header, rows):
    with pytest.raises(BadInput, match="table of counts"):
        compared(f"condition,{header}", [(ARMS[place % 2], *row) for place, row in enumerate(rows)])


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("comparisons,swaps", [(4950, 2410), (640, 380)]),
        ("runtime_ms,peak_mb", [(840, 120), (515, 96)]),
        ("nodes expanded,path length", [(1200, 44), (310, 44)]),
        ("rules,leaves,f1", [(30, 12, 0.81), (22, 9, 0.84)]),
    ],
)
def test_a_deterministic_benchmark_has_one_row_for_each_method(header, rows):
    found = compared(f"condition,{header}", [(arm, *row) for arm, row in zip(ARMS, rows, strict=True)])
    assert [item["estimate"] for item in found] == pytest.approx(np.subtract(rows[1], rows[0]))


def test_one_message_names_every_column_of_an_unfamiliar_grid(noise):
    rows = [(*cell, noise()) for cell in product(ARMS, [15, 25, 35], [200, 400])]
    with pytest.raises(BadInput, match="--by 'salinity' --by 'lux' to"):
        compared("condition,salinity,lux,growth", rows)
    assert len(compared("condition,salinity,lux,growth", rows, "--by", "salinity", "--by", "lux")) == 6
