"""Which failed trials may run again."""

from pathlib import Path

import pytest
from support.trials import trials_of

from labwright.core.files import write_text
from labwright.experiments.attempts import was_interrupted
from labwright.experiments.trial import Trial


def failed(**record):
    return Trial.model_validate(
        {"id": "t", "experiment": "e", "condition": "c", "seed": 0, "status": "failed"} | record
    )


@pytest.mark.parametrize(("stopped_by", "expected"), [("signal", True), ("limit", False), (None, False)])
def test_only_a_signal_from_outside_is_an_interruption(stopped_by, expected, tmp_path):
    assert was_interrupted(failed(stopped_by=stopped_by), tmp_path) is expected


@pytest.mark.parametrize(
    ("reason", "stopped_by"),
    [
        ("The command exited with status 137 (Killed).", "signal"),
        ("The command wrote more than its limit of 1000 MB of output.", "limit"),
        ("The command exited with status 139 (Segmentation fault).", None),
    ],
)
def test_a_record_without_stopped_by_is_upgraded_from_its_reason(reason, stopped_by):
    assert failed(reason=reason).stopped_by == stopped_by


async def test_a_download_repeats_a_trial_that_failed_whatever_it_printed_and_no_other():
    experiment = {"command": "touch outputs/x; grep -q '\"seed\": 0' trial.json || cat data/*/a/x 2>&-", "seeds": 2}
    before = await trials_of(experiment)
    assert [trial.id for trial in await trials_of(experiment)] == [trial.id for trial in before]

    write_text(Path("out/data/fetched/a/x"), "1")
    after = await trials_of(experiment)

    assert [trial.status for trial in (*before, *after)] == ["ok", "failed", "ok", "ok"]
    assert [trial.id for trial in after] == [before[0].id, f"{before[1].id}-f"]


async def test_a_trial_that_passed_the_plans_output_limit_runs_again_under_a_higher_one():
    experiment = {"command": "head -c 3000000 /dev/zero > outputs/x"}
    [stopped] = await trials_of(experiment, limits={"output_mb": 2})
    [finished] = await trials_of(experiment, limits={"output_mb": 5})
    assert stopped.reason.endswith("its limit of 2 MB of output. The plan's limits.output_mb sets that.")
    assert finished.status == "ok"
