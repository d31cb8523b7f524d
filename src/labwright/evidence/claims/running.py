"""A run folder for a check that uses a model: it holds the journal, the log and the relay's requests."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from labwright.evidence.asking import Ask, T
from labwright.evidence.claims.measured import Measured
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.records import ClaimReport
from labwright.evidence.claims.supplied import check_with_model
from labwright.models import Models
from labwright.record.errors import LabwrightError
from labwright.record.events import RunEnded
from labwright.record.files import write_json
from labwright.record.folder import RunFolder, RunState
from labwright.record.log import EventLog
from labwright.record.settings import Settings


@asynccontextmanager
async def asking_in(out: Path, settings: Settings, question: str) -> AsyncIterator[Ask]:
    """Make the folder and hold it, and save how the work ended."""
    folder = RunFolder.create(out, RunState(kind="check", question=question, settings=settings, stage="check"))
    with folder.hold():
        log = EventLog(folder.logs)
        models = Models(settings, folder.root, log)

        async def ask(
            label: str,
            *,
            instructions: str,
            prompt: str,
            returns: type[T],
            check: Callable[[T], Awaitable[None]] | None = None,
        ) -> T:
            return await models.ask(
                role="checker",
                key=f"check/{label}",
                journal=folder.root / "journal" / label,
                instructions=instructions,
                prompt=prompt,
                returns=returns,
                check=check,
            )

        state = folder.state
        state.status = "interrupted"
        try:
            async with aclosing(models):
                yield ask
            state.status = "done"
        except LabwrightError as error:
            state.status, state.message = "failed", error.cause
            raise
        finally:
            state.spend = log.spend
            log.emit(RunEnded(status=state.status, message=state.message))
            folder.save()


async def check_in_folder(
    out: Path, settings: Settings, name: str, passages: Sequence[Passage], measured: Measured
) -> ClaimReport:
    async with asking_in(out, settings, f"Does {name} agree with its results?") as ask:
        report = await check_with_model(ask, passages, measured)
        write_json(out / "claims_report.json", report)
    return report
