"""A trial that is stopped from outside runs again. One that fails by itself does not."""

import signal

import pytest
from support.experiments import RIGHT, WAIT, create, meddling, notices, totals

from labwright import BadInput, RunFailed, resume
from labwright.experiments.executors import worker
from labwright.pipeline.verify import verify


def send(number, *, to_supervisor=False):
    def act(trial):
        supervisor = next(parent for parent in trial.parents() if "supervisor.server" in " ".join(parent.cmdline()))
        (supervisor if to_supervisor else trial).send_signal(number)
        if to_supervisor and number == signal.SIGKILL:
            trial.kill()
        return "ended"

    return act


def attempts(root):
    return len([*root.glob("set-aside/main-*-1-*/*"), *root.glob("trials/main-*-1-*")])


@pytest.mark.parametrize("act", [send(signal.SIGKILL), send(signal.SIGTERM, to_supervisor=True)])
def test_a_trial_that_is_killed_runs_again_on_record(act):
    root = create(WAIT)
    with meddling(root, act):
        resume(root)
    assert (totals(root), attempts(root), verify(root)) == (RIGHT, 2, [])
    assert "was interrupted" in notices(root)


def test_a_trial_whose_supervisor_is_killed_runs_again_on_resume():
    root = create(WAIT)
    with meddling(root, send(signal.SIGKILL, to_supervisor=True)):
        with pytest.raises(RunFailed, match="labwright resume"):
            resume(root)
        resume(root)
    assert totals(root) == RIGHT


@pytest.fixture
def ended_with_a_killed_trial():
    root = create(WAIT)
    with meddling(root, *[send(signal.SIGKILL)] * 3), pytest.raises(RunFailed, match="1 of 3 trials"):
        resume(root)
    return root


def test_a_resume_reopens_an_experiment_that_ended_with_a_killed_trial(ended_with_a_killed_trial):
    root = ended_with_a_killed_trial
    with meddling(root):
        assert resume(root).status == "done"
    assert (totals(root), attempts(root), verify(root)) == (RIGHT, 4, [])


def test_reopening_does_not_seal_a_changed_record(ended_with_a_killed_trial):
    root = ended_with_a_killed_trial
    next(root.glob("trials/main-*-0-*/results.json")).write_text('{"metrics": {"total": 99}}')
    with pytest.raises(BadInput, match=r"results\.json was changed"):
        resume(root)
    assert verify(root)


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("sys.exit(1)", 1),
        ("os.abort()", 1),
        ("open('/dev/full', 'wb', 0).write(b'x')", 6),
    ],
)
def test_only_an_interruption_earns_further_attempts_and_they_are_bounded(failure, expected):
    root = create(f"if seed == 1: {failure}")
    for _ in range(5 if expected > 1 else 2):
        with pytest.raises(RunFailed, match="1 of 3 trials"):
            resume(root)
    assert (attempts(root), verify(root)) == (expected, [])


def test_a_trial_that_exits_well_on_a_briefly_full_disk_does_not_count(monkeypatch):
    looks = iter([True])
    monkeypatch.setattr(worker, "is_full", lambda _: next(looks, False), raising=False)
    resume(root := create())
    assert "A disk was full while it ran" in notices(root)
    assert totals(root) == RIGHT
