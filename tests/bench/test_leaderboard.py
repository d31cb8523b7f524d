import pytest
from scipy import stats
from support.scoring import bench, bench_json, make_workspace

from labwright.core.errors import BadInput
from labwright.core.files import write_json, write_text

TASKS = ["Math_000", "Math_001", "Life_000"]


def run(agent, task, total, judge="a", repeat=1, **meta):
    """A total of "failed" leaves no report, and None no score."""
    report = "" if total == "failed" else "A report."
    root = make_workspace(f"{task}_{agent}_{repeat}", report, task_id=task, agent_name=agent, **meta)
    ours = {"format_version": 1, "judge": judge, "rubric_version": "1"} if judge else {}
    if total not in ("failed", None):
        write_json(root / "_score.json", {"total_score": total, "items": []} | ours)
    return root


def only_board(*flags):
    [board] = bench_json("board", "workspaces", *flags)["boards"]
    return board, {row["agent"]: row for row in board["agents"]}


def test_means_intervals_frontier_and_paired_differences_agree_with_scipy():
    first, second = [50, 44, 38], [41, 45, 30]
    for task, one, other in zip(TASKS, first, second, strict=True):
        run("A", task, one - 2, duration_seconds=60, cost_usd=1)
        run("A", task, one + 2, repeat=2, duration_seconds=120, cost_usd=2)
        run("B", task, other)

    board, rows = only_board("--compare", "B", "A")

    assert (rows["A"]["mean"], rows["A"]["best"], rows["A"]["seconds"], rows["A"]["cost_usd"]) == (44, 46, 90, 1.5)
    assert rows["A"]["ci"] == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval(), abs=0.01)
    assert rows["B"]["cost_usd"] is None
    assert [(row["agent"], row["mean"]) for row in board["domains"]["Math"]] == [("A", 47), ("B", 43)]
    assert (board["frontier"]["Math_001"]["score"], board["frontier_mean"]) == (46, 46)
    [gap], paired = board["differences"], stats.ttest_rel(second, first)
    assert (gap["estimate"], gap["p"]) == (-5.33, pytest.approx(paired.pvalue))
    assert gap["ci"] == pytest.approx(paired.confidence_interval(), abs=0.01)
    assert "A minus B: +5.3" in bench("board", "workspaces").stdout


def test_failing_or_skipping_a_task_does_not_raise_a_mean():
    for task, total in zip(TASKS, [60, 15, 15], strict=True):
        run("tries", task, total)
        run("fails", task, total if total == 60 else "failed")
    run("skips", TASKS[0], 60)
    write_json(run("forges", TASKS[0], "failed") / "_score.json", {"total_score": 100})

    _, rows = only_board()

    assert {name: row["mean"] for name, row in rows.items()} == {"tries": 30, "fails": 20, "skips": 20, "forges": 0}
    assert (rows["skips"]["tasks_covered"], rows["skips"]["tasks"], rows["fails"]["failed"]) == (1, 3, 2)


def test_a_run_that_crashed_after_its_report_is_scored_and_shown_as_failed():
    run("late", TASKS[0], 30, status="failed")
    _, rows = only_board()
    assert (rows["late"]["mean"], rows["late"]["failed"]) == (30, 1)


def test_an_unscored_run_is_no_zero_and_its_agent_ranks_below_the_complete_ones():
    for task in TASKS[:2]:
        run("complete", task, 20)
    run("partly", TASKS[0], 70)
    write_text(run("partly", TASKS[1], None) / "_score.json", '{"total_score": 1000}')
    run("waiting", TASKS[0], None)

    _, rows = only_board()

    assert [(name, row["mean"]) for name, row in rows.items()] == [("complete", 20), ("partly", 70), ("waiting", None)]
    shown = bench("board", "workspaces").stdout
    assert "70.0*" in shown
    assert "is damaged" in shown


def test_the_frontier_is_the_mean_of_its_table_which_leaves_out_only_a_task_that_waits_for_its_score():
    run("A", TASKS[0], 60)
    run("A", TASKS[1], 45.6)
    run("A", TASKS[2], None)
    assert only_board()[0]["frontier_mean"] == 52.8

    run("A", "Life_001", "failed")
    board, _ = only_board()
    assert (sorted(best["score"] for best in board["frontier"].values()), board["frontier_mean"]) == (
        [0, 45.6, 60],
        35.2,
    )


def test_a_run_that_is_still_working_changes_no_figure():
    run("A", TASKS[0], 60)
    before = only_board()
    run("B", TASKS[1], "failed", status="running")
    assert only_board() == before


def test_a_half_is_rounded_up_everywhere():
    run("A", TASKS[0], 56.25)
    run("B", TASKS[0], 56)
    shown = bench("board", "workspaces").stdout
    assert "56.2" not in shown
    assert all(part in shown for part in ("best run: 56.3", "A minus B: +0.3"))


def test_each_judge_has_a_board_of_its_own_and_so_do_the_peers_scores():
    run("A", TASKS[0], 10, "a")
    run("A", TASKS[0], 50, "b", repeat=2)
    run("A", TASKS[0], 90, None, repeat=3)

    result = bench_json("board", "workspaces")

    assert {each["judge"]: each["agents"][0]["mean"] for each in result["boards"]} == {"a": 10, "b": 50, "unknown": 90}
    assert "3 judges" in result["notes"][0]


def test_bad_input_is_named_and_an_agents_name_stays_text(tmp_path):
    with pytest.raises(BadInput, match="holds no workspace"):
        bench("board", tmp_path)
    make_workspace(agent_name="A\x1b]0;x\x07\nB")
    assert "A ]0;x  B" in bench("board", "workspaces").stdout
    with pytest.raises(BadInput, match="no run of the agent 'C'"):
        bench("board", "workspaces", "--compare", "C", "D")


def test_each_model_and_command_of_a_key_has_a_row_but_no_label_or_printed_model_has():
    ours = {"agent_key": "mine", "agent_cmd": "mine", "agent_models": ["small"]}
    run("Old", TASKS[0], 10, timestamp="1", model="ridge", **ours)
    run("Mine", TASKS[0], 20, repeat=2, timestamp="2", model="lasso", **ours)
    run("Mine", TASKS[0], 60, repeat=3, timestamp="3", **ours | {"agent_models": ["large"]})
    run("Mine", TASKS[0], 80, repeat=4, timestamp="4", **ours | {"agent_models": ["large"], "agent_cmd": "mine -v"})

    means = {name: row["mean"] for name, row in only_board()[1].items()}

    assert means == {"Mine · small": 15, "Mine · large · command 1": 60, "Mine · large · command 2": 80}


def test_runs_of_labwright_that_recorded_no_models_are_told_apart_by_the_one_that_it_printed():
    ours = {"agent_key": "labwright", "agent_cmd": "labwright agent -w <WORKSPACE>"}
    run("Labwright", TASKS[0], 10, model="small", **ours)
    run("Labwright", TASKS[0], 20, repeat=2, model="small", agent_models=["small"], **ours)
    run("Labwright", TASKS[0], 60, repeat=3, model="large", **ours)

    means = {name: row["mean"] for name, row in only_board()[1].items()}

    assert means == {"Labwright · small": 15, "Labwright · large": 60}
