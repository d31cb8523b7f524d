"""Decides what an update costs a verdict's standing, and words the verdicts before and after it."""

from labwright.core.data_update import DataUpdate
from labwright.evidence.number_format import print_number, print_with_interval, raise_exponents
from labwright.evidence.summary import HypothesisOutcome, Summary
from labwright.pipeline.history import History
from labwright.pipeline.revision.versions import version_returns
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.update.report import VerdictChange


def lost_standing(run: History, update: DataUpdate, summary: Summary) -> dict[str, str]:
    """Say why this update makes verdicts exploratory, by hypothesis.

    A correction can confirm or withdraw a finding. It cannot make one, or else each would be another chance.
    """
    if not update.is_a_correction:
        reason = "the sample was changed, or could not be shown to be the same, after a verdict had been seen"
        return dict.fromkeys(summary.hypotheses, reason)
    first = _outcomes(run, 1)
    return {
        name: "the data as first given did not give this verdict, and were corrected after that had been seen"
        for name, outcome in summary.hypotheses.items()
        if outcome.verdict in ("supported", "refuted") and outcome.verdict != first[name].verdict
    }


def verdict_changes(run: History, version: int) -> list[VerdictChange]:
    """Compare each verdict of a version with that of the version before."""
    before = _outcomes(run, version - 1)
    return [
        VerdictChange(
            hypothesis=name,
            before=before[name].verdict,
            now=now.verdict,
            was_exploratory=before[name].exploratory,
            exploratory=now.exploratory,
            sentence=f"On the data of version {version - 1}, {name} was {_worded(before[name])}. "
            f"On those of version {version}, it is {_worded(now)}.",
        )
        for name, now in _outcomes(run, version).items()
    ]


def update_notes(run: History) -> list[str]:
    """Write the notes on each update: which data changed, and both verdicts. Discarded updates are counted."""
    notes = [
        " ".join(
            [
                f"For version {version}, the frozen code was run again on "
                f"{'corrected' if back.update.is_a_correction else 'changed'} data.",
                *(file.sentence for file in back.update.files[:5]),
                *([f"{len(back.update.files) - 5} more files changed."] if back.update.files[5:] else []),
                *(item.sentence for item in verdict_changes(run, version)),
            ]
        )
        for version, back in enumerate(version_returns(run.state), start=2)
        if back.update
    ]
    discarded = sum(back.update is not None for back in run.state.discarded)
    return notes + ([f"Updates of the data that were begun and discarded: {discarded}."] if discarded else [])


def _outcomes(run: History, version: int) -> dict[str, HypothesisOutcome]:
    findings = run.latest_in_version(Findings, version)
    return findings.analysis.summary.hypotheses if findings else {}


def _worded(outcome: HypothesisOutcome) -> str:
    parts = ["exploratory"] if outcome.exploratory else []
    if outcome.estimate is not None:
        estimate = print_with_interval(outcome.estimate, *outcome.ci) if outcome.ci else print_number(outcome.estimate)
        parts.append(f"estimate {estimate}")
    if outcome.p is not None:
        parts.append(f"p = {raise_exponents(print_number(outcome.p, 2))}")
    return outcome.verdict + (f" ({', '.join(parts)})" if parts else "")
