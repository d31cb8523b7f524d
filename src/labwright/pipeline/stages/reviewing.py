"""Stages 18 and 20: the reviews, and the gate."""

from labwright.core.errors import RunFailed
from labwright.core.schema import Record
from labwright.core.tasks import side_by_side
from labwright.evidence.claims import check_claims
from labwright.pipeline.artifacts.paper import Concern, Draft, Gate, Review, Reviews
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.artifacts.study import Execution, Findings
from labwright.pipeline.context import Run
from labwright.pipeline.materials import caveats, gather_evidence, method_texts, read_paper
from labwright.pipeline.revising.points import read_outside_reviews
from labwright.pipeline.revising.versions import version_of
from labwright.pipeline.stage import stage
from labwright.pipeline.stages.analysis import may_refine, refined_for_the_paper
from labwright.pipeline.tools.proofs import pages_of
from labwright.pipeline.views import describe_logs

MAX_CORRECTIONS = 3
MAX_EDITORIAL_RETURNS = 1


class Concerns(Record):
    concerns: list[Concern]


@stage()
async def peer_review(
    run: Run, scope: Scope, draft: Draft, execution: Execution | None, earlier: Reviews | None
) -> Reviews:
    """Reviewers who need a new result or figure send the run back to the code before the paper is revised."""
    if version_of(run.state) > 1:
        return await read_outside_reviews(run, draft, earlier)
    if earlier and refined_for_the_paper(run) and draft == run.every(Draft)[-2]:
        return earlier
    evidence = gather_evidence(run)
    reading = read_paper(run, draft.text)

    async def review(focus: str) -> Review:
        return await run.ask(
            "reviewer",
            Review,
            label=focus,
            images=pages_of(run, draft.text) if focus == "results" else (),
            focus=focus,
            brief=scope.brief,
            paper=reading.text,
            tables=[evidence.tables[name] for name in reading.tables],
            code=method_texts(run),
            account=execution.account if execution else "",
            logs=describe_logs(execution.trials, run.root) if execution else "",
            caveats=caveats(run),
            may_refine=may_refine(run),
        )

    foci = ("methods", "results")
    reviews = Reviews(reviews=dict(zip(foci, await side_by_side(map(review, foci)), strict=True)))
    run.write("reviews.md", reviews.markdown())
    if may_refine(run) and (needed := [item for review in reviews.reviews.values() for item in review.experiments]):
        run.send_back(13, "The paper's reviewers ask for this:\n" + "\n".join(f"- {item}" for item in needed))
    return reviews


@stage(gate=True)
async def quality_gate(run: Run, scope: Scope, draft: Draft, reviews: Reviews, earlier: Gate | None) -> Gate:
    """A false claim never passes. An editor's concern goes back once, and is then printed in the paper."""
    evidence = gather_evidence(run)
    reading = read_paper(run, draft.text)
    transcribed = dict(earlier.transcribed) if earlier else {}
    earlier = earlier if run.of_this_version(Gate) else None
    faults = [f"Line {fault.line}: {fault.message}" for fault in reading.faults]
    gate = Gate(concerns=[], false_claims=faults, unchecked_claims=[], claims=0, transcribed=transcribed)

    async def check_the_claims() -> None:
        if run.latest(Findings):
            ask = run.asker("checker", "claims")
            report = await check_claims(ask, draft.text, evidence, method_texts(run), gate.transcribed)
            gate.false_claims += [f"Line {item.line}: {item.message}" for item in report.findings]
            gate.unchecked_claims = [f"Line {item.line}: {item.message}" for item in report.unchecked]
            gate.claims = report.claims

    async def ask_the_editor() -> None:
        if earlier is None or earlier.concerns:
            reply = await run.ask(
                "reviewer",
                Concerns,
                label="editor",
                images=() if reading.faults else pages_of(run, draft.text),
                brief=scope.brief,
                paper=reading.text,
                asked=[concern.detail for concern in earlier.concerns] if earlier else [reviews.markdown()],
                answer=draft.answer,
                may_refine=may_refine(run),
            )
            gate.concerns = reply.concerns

    await side_by_side([check_the_claims(), ask_the_editor()])
    may_object = sum(bool(past.concerns) for past in run.of_this_version(Gate)) < MAX_EDITORIAL_RETURNS
    concerns = gate.concerns if may_object else []
    if may_refine(run) and (needed := [item.detail for item in concerns if item.mend == "experiment"]):
        run.send_back(13, "\n".join(needed))
    elif gate.false_claims or concerns:
        return_to_writer(run, [*gate.false_claims, *(concern.detail for concern in concerns)])
    return gate


def return_to_writer(run: Run, points: list[str]) -> None:
    """Send the paper back. After several corrections in vain the run stops, and a resume allows as many again."""
    listed = "\n".join(f"- {point}" for point in points)
    spent = (run.returns(origin=run.stage.number, targets=(19,)) + 1) % (MAX_CORRECTIONS + 1) == 0
    error = RunFailed(
        f"The paper still fails its checks after {MAX_CORRECTIONS} corrections, so there is no PDF:\n{listed}\n",
        "Resuming gives the writer further tries.",
    )
    run.send_back(19, f"The checks of the paper found:\n{listed}", stop=error if spent else None)
