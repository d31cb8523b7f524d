"""A fresh reader looks at the printed paper, and code checks its claims."""

from labwright.core.errors import RunFailed
from labwright.core.stages import FOR_NEW_RESULTS, Stage
from labwright.evidence.audit.finding import AuditFinding
from labwright.evidence.claims.draft import check_claims
from labwright.pipeline.caveats import caveats
from labwright.pipeline.code_listing import code_that_ran
from labwright.pipeline.paper_inputs import gather_evidence, last_gate, persons_part, read_paper
from labwright.pipeline.revision.points import read_outside_reviews
from labwright.pipeline.revision.versions import update_of, version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.analysis.referee import audit_changes, last_refereed, referee_history
from labwright.pipeline.stages.analysis.stages import may_refine
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.review.outputs import GateResult, Review, Reviews
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.tools.page_images import pages_of
from labwright.pipeline.workflow import stage

MAX_CORRECTIONS = 3


async def _ask_the_reader(run: Run, draft: Draft) -> Review:
    reading, history = read_paper(run, draft.text), referee_history(run)
    return await run.ask(
        "reviewer",
        Review,
        template="peer_review",
        label="reader",
        images=() if reading.faults else pages_of(run, draft.text),
        paper=reading.text,
        caveats=caveats(run),
        left_to_the_text=[point.text for report, _ in history for point in report.points if point.needs == "text"],
        may_refine=may_refine(run),
    )


@stage()
async def peer_review(run: Run, draft: Draft) -> Reviews:
    """Have a fresh model review the paper, and send the run back to the code if it needs new results or figures."""
    if version_of(run.state) > 1:
        return await read_outside_reviews(run, draft)
    review = await _ask_the_reader(run, draft)
    reviews = Reviews(reviews={"paper": review})
    run.write("reviews.md", reviews.markdown())
    if may_refine(run) and (needed := [*review.experiments, *filter(None, [draft.needs_code])]):
        request = "The paper has been read, and needs this:\n" + "\n".join(f"- {item}" for item in needed)
        run.send_back(Stage.iterative_refine, request, only=FOR_NEW_RESULTS)
    return reviews


@stage()
async def quality_gate(run: Run, draft: Draft, earlier: GateResult | None) -> GateResult:
    """Check the paper's claims and any unaudited code, and send the run back if they fail.

    A false claim never passes. Only sentences and code that have changed are read again.

    A fault in the code goes back once. If it stands, the paper prints it. If the user or the field
    addresses this stage, a reader looks once more.
    """
    earlier = last_gate(run, draft) or earlier
    reading = read_paper(run, draft.text)
    faults = [f"Line {fault.line}: {fault.message}" for fault in reading.faults]
    transcribed = dict(earlier.transcribed) if earlier else {}
    gate = GateResult(false_claims=faults, unchecked_claims=[], claims=0, transcribed=transcribed)
    gate.was_read = bool(earlier and earlier.was_read)
    gate.audited, gate.findings = await _audit_late_code(run, earlier)
    listed = "\n".join(f"- {item.summary} {item.detail}" for item in gate.findings if item.is_fault)
    if listed and may_refine(run) and not (earlier and any(item.is_fault for item in earlier.findings)):
        run.send_back(Stage.iterative_refine, f"The audit of the code found:\n{listed}", only=FOR_NEW_RESULTS)
        return gate
    if run.has_guidance() and not gate.was_read:
        gate.was_read = True
        if points := (await _ask_the_reader(run, draft)).points:
            run.send_back(Stage.paper_revision, "A last reader found:\n" + "\n".join(f"- {item}" for item in points))
            return gate
    if run.latest(Findings):
        ask = run.asker("checker", "claims")
        evidence, code, same_code = gather_evidence(run), code_that_ran(run), bool(update_of(run.state))
        theirs = persons_part(run).sentences
        report = await check_claims(
            ask, draft.text, evidence, code, gate.transcribed, same_code=same_code, theirs=theirs
        )
        gate.false_claims += [f"Line {item.line}: {item.message}" for item in report.findings]
        gate.unchecked_claims = [f"Line {item.line}: {item.message}" for item in report.unchecked]
        gate.claims = report.claims
    if gate.false_claims:
        return_to_writer(run, gate.false_claims)
    else:
        pages_of(run, draft.text)  # for whoever decides at the gate
    return gate


async def _audit_late_code(run: Run, earlier: GateResult | None) -> tuple[str, list[AuditFinding]]:
    """Audit code that the referee has not seen, once. Return the frozen code's id and the findings."""
    execution, refereed = run.latest(Execution), last_refereed(run)
    if execution is None or execution.agent:
        return "", []
    if earlier and update_of(run.state):  # the code is that of a finished version
        return earlier.audited, earlier.findings
    frozen = execution.frozen
    if refereed and refereed.frozen.texts(run.root) == frozen.texts(run.root):
        return "", []
    if earlier and earlier.audited == frozen.source:
        return earlier.audited, earlier.findings
    return frozen.source, await audit_changes(run, execution, earlier.findings if earlier else [])


def return_to_writer(run: Run, points: list[str]) -> None:
    """Send the paper back for revision. After several corrections in vain, stop the run until it is resumed."""
    listed = "\n".join(f"- {point}" for point in points)
    spent = (run.returns(origin=run.stage, targets=[Stage.paper_revision]) + 1) % (MAX_CORRECTIONS + 1) == 0
    error = RunFailed(
        f"The paper still fails its checks after {MAX_CORRECTIONS} corrections, so there is no PDF:\n{listed}\n",
        "Resuming gives the writer further tries.",
    )
    run.send_back(Stage.paper_revision, f"The checks of the paper found:\n{listed}", stop=error if spent else None)
