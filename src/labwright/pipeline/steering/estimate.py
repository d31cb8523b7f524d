"""A rough forecast of what a run has still to spend, and an account of what it has spent."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from labwright.core.event_log import read_events
from labwright.core.events import Charge, Spend, StageStarted
from labwright.core.run_folder import RunState
from labwright.core.settings import Settings
from labwright.core.stages import Stage
from labwright.llm.model_choice import RELAY, price
from labwright.pipeline.stages.scope.outputs import MOST_PAPERS_READ
from labwright.pipeline.steering.measured_runs import Workload, expected_work

SPREAD = 1.25
"""A run may ask for this many times the expected work, or as many times less."""
# None of these was measured.
THINKING = 1.5
"""The most that is allowed for, as a multiple of the replies. The least is none."""
CHARACTERS_A_TOKEN, _IMAGE_TOKENS, _TOKENS_A_MINUTE = 4, 1500, 3000
_READING_A_SOURCE = Workload(calls=1, new=15_000, cached=45_000, reply=1500, images=0.5, minutes=0.1)
_USUAL_QUESTION, _CONVERSATIONS = 2000, 4


@dataclass(frozen=True)
class Estimate:
    """The least and the most that a run is expected to take, as pairs, if no stage has to be redone."""

    model: str | None
    cost_usd: tuple[float, float] | None
    """None if the model's price is unknown."""
    tokens: tuple[int, int]
    minutes: tuple[int, int]
    """Of the model's time. The trials come on top."""
    message: str


def estimate_rest(
    question: str, inputs: Iterable[str], settings: Settings, done: int = 0, spent: float = 0
) -> Estimate:
    """Estimate the stages after stage `done`. `inputs` are the files' names under inputs/."""
    kinds = Counter(name.partition("/")[0] for name in inputs)
    work = expected_work(kinds["data"] + kinds["results"] + kinds["papers"])
    longer = max(0, len(question) - _USUAL_QUESTION)
    work = work.plus(Workload(new=longer * _CONVERSATIONS, cached=longer * (work.calls - _CONVERSATIONS)))
    work = work.times(sum(stage.row.share for stage in Stage if stage > done) / 100)
    sources = _sources_for_readers(kinds["papers"], settings) if done < Stage.knowledge_extract else 0
    low, high = range_around(work.plus(_READING_A_SOURCE.times(sources)))

    model = settings.strong_model or settings.model
    cheapest, dearest = (cost_of(each, model or RELAY, settings) for each in (low, high))
    cost = (round(cheapest, 2), round(dearest, 2)) if cheapest and dearest else None
    tokens = round(_all_tokens(low), -3), round(_all_tokens(high), -3)
    minutes = max(1, round(low.minutes)), max(1, round(high.minutes))

    unpriced = "{:,} to {:,} tokens (pieces of words), at an unknown price,".format(*tokens)
    amount = "${:.2f} to ${:.2f}".format(*cost) if cost else unpriced
    time = "{} to {} minutes".format(*minutes) if minutes[1] > 1 else "1 minute"
    trials = ", plus the trials" if done < Stage.experiment_run else ""
    subject = "the rest of the run" if done else "the run"
    text = f"Rough estimate for {subject}: {amount} and {time} of the model's time{trials}."
    if not done:
        text += f" Thinking is assumed, not measured: from none to {THINKING} times the replies."
    if sources:
        text += f" It assumes that {sources} sources are read."
    if settings.budget is not None and cost and spent + cost[1] > settings.budget:
        text += f" The budget of ${settings.budget:.2f} may not be enough."
    return Estimate(model, cost, tokens, minutes, text)


def forecast(state: RunState) -> str:
    """Estimate, in a few sentences, the cost and the time of the stages that are left."""
    if state.recording:
        return "The demo's replies are a recording, and cost nothing."
    done = state.finished[-1].stage if state.finished else 0
    if state.returns and state.returns[-1].after == len(state.finished):
        done = state.returns[-1].target - 1
    return estimate_rest(state.question, state.inputs, state.settings, done, state.spend.priced_usd).message


def range_around(work: Workload) -> tuple[Workload, Workload]:
    """The least work, with no thinking, and the most, with all that is allowed for."""
    return work.times(1 / SPREAD), with_thinking(work.times(SPREAD), THINKING)


def with_thinking(work: Workload, multiple: float) -> Workload:
    """Add thinking of a multiple of the replies. It is billed as a reply, and again when it is sent back."""
    thought = work.reply * multiple
    return work.plus(Workload(new=thought, reply=thought, minutes=thought / CHARACTERS_A_TOKEN / _TOKENS_A_MINUTE))


def cost_of(work: Workload, model: str, settings: Settings) -> float | None:
    """The list price of this work, with all that is new written to the cache for an hour, as a thread's is."""
    # Priced call by call, since some providers charge more for every token of one long prompt.
    calls = max(1, work.calls)
    new, cached, reply = (round(amount / calls) for amount in _tokens(work))
    caching = {"cache_read_tokens": cached, "cache_write_tokens": new, "cache_write_1h_tokens": new}
    each = price(model, settings.model_url, settings.prices, input_tokens=new + cached, output_tokens=reply, **caching)
    return each and each * calls


def _tokens(work: Workload) -> tuple[float, float, float]:
    """The new, cached and reply tokens."""
    new, cached, reply = (amount / CHARACTERS_A_TOKEN for amount in (work.new, work.cached, work.reply))
    return new + work.images * _IMAGE_TOKENS, cached, reply


def _all_tokens(work: Workload) -> int:
    return round(sum(_tokens(work)))


def _sources_for_readers(papers: int, settings: Settings) -> int:
    """How many sources readers would read for the researcher. The measured runs had none."""
    if settings.service_urls:
        return papers + settings.max_sources
    return papers if papers > MOST_PAPERS_READ else 0


def spend_by_stage_and_role(logs: Path) -> dict[str, dict[str, Spend]]:
    """Sum the logged calls, tokens and cost by stage and by role. Work that was set aside counts too."""
    spend: dict[str, dict[str, Spend]] = {"stage": defaultdict(Spend), "role": defaultdict(Spend)}
    stage = "none"
    for event in read_events(logs, StageStarted | Charge):
        if isinstance(event, StageStarted):
            stage = event.name
        elif isinstance(event, Charge):
            spend["stage"][stage].add(event)
            spend["role"][event.role].add(event)
    return spend
