"""Defines `Run`, through which a stage reaches the run's record, earlier outputs, the models and the sandbox."""

import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from labwright.core.errors import LabwrightError
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.files import is_json, write_json, write_text
from labwright.core.recalled_citations import recalled_works
from labwright.core.run_folder import Return, RunFolder, Visit
from labwright.core.schema import Record
from labwright.core.stages import Stage, stage_number, stages_between
from labwright.experiments.runner import Lab
from labwright.literature.documents import Document
from labwright.pipeline import threads
from labwright.pipeline.blinding.folders import is_hidden, tested_data, visible_data
from labwright.pipeline.blinding.wording import note_for_models
from labwright.pipeline.data_sets import data_sources
from labwright.pipeline.history import History
from labwright.pipeline.knowledge.recall import with_knowledge
from labwright.pipeline.prompts import as_yaml, render
from labwright.pipeline.stages.scope.outputs import Scope
from labwright.pipeline.steering.advice import is_advised, take_advice, with_advice
from labwright.pipeline.stored_settings import check_stored_settings
from labwright.pipeline.threads import RESEARCHER, Exchange, Memory
from labwright.pipeline.workflow import StageCode
from labwright.sandbox import choose_sandbox

if TYPE_CHECKING:
    from labwright.evidence.model_interface import Ask
    from labwright.llm import Models, Recording, Role, Thread, Tool
    from labwright.llm.messages import ToolSpec

T = TypeVar("T", bound=Record)
SAVED_ANSWERS = "ahead"
"""The folder in which a stage saves answers for later stages."""
_STAGES_WITH_OWN_NOTES = (*stages_between(Stage.problem_decompose, Stage.synthesis), Stage.knowledge_archive)
"""Stages that may ask no model, and whose notes on the field no other conversation gets."""


class Run(History):
    """A run in progress. A stage uses it to ask models, write files, run code and send the run back."""

    stage: Stage
    visit: Visit
    out: Path
    """The folder of the stage that is running."""

    def __init__(
        self, folder: RunFolder, stages: Sequence[StageCode], log: EventLog, recording: "Recording | None" = None
    ) -> None:
        check_stored_settings(folder)
        super().__init__(folder)
        self.stages = {step.stage: step for step in stages}
        self.log = log
        self.parsed_papers = folder.logs / "papers"
        self.question = folder.state.question
        self.going_back: Return | None = None
        self.stopping: LabwrightError | None = None
        self._recording = recording
        self._models: Models | None = None
        self._lab: Lab | None = None
        self._threads: dict[str, Memory] = {}
        self.pauses: Collection[int] = ()

    def begin(self, visit: Visit, out: Path | None = None) -> None:
        """Work on this visit from now on, in its own folder unless another is given."""
        self.stage, self.visit, self.out = Stage(visit.stage), visit, out or self.folder.path(visit)
        self.going_back, self._threads = None, {}

    @property
    def feedback(self) -> str:
        """The reason that a later stage gave for sending the run back here, or "" if it was not just sent back."""
        last = self.state.returns[-1] if self.state.returns else None
        return last.reason if last and last.after == len(self.state.finished) else ""

    @property
    def documents(self) -> dict[str, Document]:
        # Imported here, since an experiment has no literature, and needs none of the libraries that read it.
        from labwright.pipeline.stages.literature.full_texts import documents_of

        return documents_of(self)

    def write(self, name: str, content: object) -> None:
        """Save text, or anything else as JSON, in the stage's folder."""
        if isinstance(content, str):
            write_text(self.out / name, content)
        else:
            write_json(self.out / name, content)

    def say(self, text: str, *, warning: bool = False) -> None:
        self.log.emit(Notice(text=text, warning=warning))

    def send_back(
        self, target: Stage, reason: str, *, only: Sequence[Stage] = (), stop: LabwrightError | None = None
    ) -> None:
        """Go to an earlier stage when this one has finished. With `stop`, only once the user resumes.

        All stages from there to this one are redone, or `only` those named.
        """
        after = len(self.state.finished) + 1
        self.going_back = Return(origin=self.stage, target=target, reason=reason, after=after, redo=list(only))
        self.stopping = stop

    def has_guidance(self, stage: Stage | None = None) -> bool:
        """Whether a prompt, skill or advice from the user or field is aimed at a stage, which then asks a model."""
        stage = stage or self.stage
        prompted = stage.name in self.field.bank.stages or stage in map(stage_number, self.settings.prompts)
        has_a_skill = stage in _STAGES_WITH_OWN_NOTES and stage.name in self.field.blocks
        return prompted or has_a_skill or is_advised(self.state, stage)

    def save_for_stage(self, stage: Stage, proposal: Record) -> None:
        """Save part of this stage's answer for the next visit to a later stage, which then need not ask a model."""
        self.write(_saved_answer_name(stage, self.state.versions.get(stage, 0) + 1), proposal)

    def saved_answer(self, kind: type[T]) -> T | None:
        """Load the answer that an earlier stage saved for this visit. None if this stage has its own guidance."""
        paths = (
            self.folder.path(visit) / _saved_answer_name(self.stage, self.visit.version)
            for visit in self.state.finished
        )
        path = next(filter(is_json, paths), None)
        return kind.model_validate_json(path.read_bytes()) if path and not self.has_guidance() else None

    async def lab(self) -> Lab:
        if self._lab is None:
            sandbox = await choose_sandbox(self.settings.sandbox, self.settings.image)
            data, tested = visible_data(self.folder), tested_data(self.folder)
            self._lab = Lab(self.root, data, self.settings, sandbox, self.log, tested)
            self._lab.clean()
            self.state.sandbox = sandbox.name
            if sandbox.name == "none":
                self.say("Code runs without a sandbox, as the settings ask.", warning=True)
                if self.state.blinding and is_hidden(self.state):
                    self.state.blinding.exposed = True
        return self._lab

    async def ask(
        self,
        role: "Role",
        returns: type[T],
        *,
        thread: str | None = None,
        template: str | None = None,
        label: str | None = None,
        task: str | None = None,
        also: Sequence[Stage] = (),
        images: Sequence[Path] = (),
        tools: Sequence["Tool"] = (),
        declared: Sequence["ToolSpec"] = (),
        check: Callable[[T], Awaitable[None]] | None = None,
        web: bool = False,
        **variables: object,
    ) -> T:
        """Ask a model for an answer of type `returns`, with the stage's own prompt template unless another is named.

        It continues a `thread`, or else stands alone. It `also` gets the field's notes for stages whose work it does.
        A thread that has other `tools` at other stages gives all of them as `declared`.
        """

        async def checks(reply: T) -> None:
            self.refuse_recalled_works(as_yaml(reply))
            if check:
                await check(reply)

        label = label or role
        memory = self.memory(thread, role, label) if thread else Memory()
        prompt = render(template or self.stage.name, question=self.question, is_new=memory.is_new, **variables)
        if thread and (note := note_for_models(self.state)) and memory.is_new("the data now", note):
            prompt += f"\n\n# The data\n{note}"
        reply = await self._converse(
            role,
            label,
            instructions=render(RESEARCHER) if thread == RESEARCHER else render("reader", role=role.replace("_", " ")),
            prompt=self.with_guidance(prompt, role, task, also, memory),
            returns=returns,
            images=images,
            tools=tools,
            check=checks,
            web=web,
            thread=self._model_thread(memory, tools, declared) if thread else None,
        )
        if thread:
            memory.exchanges.append(Exchange(visit=self.visit, label=label, model=self._model_for(role)))
            threads.save(memory, self.out, thread)
        return reply

    def memory(self, thread: str, role: "Role", label: str | None = None) -> Memory:
        """Load a thread's memory for a new conversation. It is empty if full, damaged, or under a new model."""
        from labwright.llm import has_room

        memory = self._threads.get(thread) or threads.recall(self.folder, thread)
        # The choice is kept, since a conversation that is resumed has a prompt which rests on it.
        choice = self.out / "journal" / (label or role) / "continues.json"
        if not is_json(choice):
            model = self._model_for(role)
            same_model = all(item.model == model for item in memory.exchanges)
            journals = [item.journal(self.folder) for item in memory.exchanges]
            is_whole = all(is_json(path) for journal in journals for path in journal.glob("*.json"))
            write_json(choice, same_model and is_whole and has_room(journals, model, self.settings))
            if not is_whole:
                self.say(f"The {thread}'s journal is damaged, so it goes on from a hand-over.", warning=True)
            elif journals and same_model and not json.loads(choice.read_bytes()):
                self.say(f"The {thread}'s conversation is long, so it goes on from a hand-over.")
        if memory.exchanges and not json.loads(choice.read_bytes()):
            memory = Memory()
        self._threads[thread] = memory
        return memory

    def _model_for(self, role: "Role") -> str:
        """Name the model that plays a role. A recording needs no model, and was made through the relay."""
        from labwright.llm.model_choice import RELAY, model_for

        return model_for(role, self.settings) if self.settings.model else RELAY

    def note_as_known(self, **pieces: object) -> None:
        """Record context that the researcher has just written, so that no later prompt sends it back."""
        memory = self._threads[RESEARCHER]
        for name, value in pieces.items():
            memory.is_new(name, value)
        threads.save(memory, self.out, RESEARCHER)

    def _model_thread(self, memory: Memory, tools: Sequence["Tool"], declared: Sequence["ToolSpec"]) -> "Thread":
        from labwright.llm import Thread, spec_of

        specs = list(declared or map(spec_of, tools))
        return Thread([exchange.journal(self.folder) for exchange in memory.exchanges], specs)

    def with_guidance(
        self, prompt: str, role: str, task: str | None = None, also: Sequence[Stage] = (), memory: Memory | None = None
    ) -> str:
        """Extend a prompt with the field's notes, the user's prompts and advice, and lessons of earlier runs."""
        is_new, scope = (memory or Memory()).is_new, self.latest(Scope)
        goal, needs = (scope.brief.goal, scope.brief.requirements) if scope else ("", [])
        requirements = "\n".join(f"- {need.id}: {need.text}" for need in needs)
        notes = self.field.notes(*(stage.name for stage in (self.stage, *also)), is_new=is_new)
        prompt = self.field.prompt(
            self.stage.name,
            prompt,
            task,
            notes,
            question=self.question,
            goal=goal,
            requirements=requirements,
            role=role,
        )
        own = [text for stage, text in self.settings.prompts.items() if stage_number(stage) == self.stage]
        prompt = "\n\n# From the user\n".join([prompt, *own])
        prompt = with_knowledge(self, self.stage, role, prompt, is_new, self.log)
        take_advice(self.folder, self.log)
        return with_advice(self.state, self.stage, role, prompt, is_new)

    def asker(self, role: "Role", prefix: str) -> "Ask":
        """Return a function that asks a model in this role, for checks that bring their own prompts."""

        async def ask(label: str, **request: Any) -> Any:
            return await self._converse(role, f"{prefix}-{label.replace('/', '-')}", **request)

        return ask

    def refuse_recalled_works(self, text: str) -> None:
        """Raise Rejected if the text cites a work that is not among the run's sources."""
        from labwright.llm import Rejected
        from labwright.pipeline.stages.literature.full_texts import known_text

        if works := recalled_works(text, {*self.documents, *data_sources(self)}, known_text(self)):
            raise Rejected(
                f"These are not among the supplied sources, so they cannot be cited: {'; '.join(works)}. "
                "Give the argument without them."
            )

    async def close(self) -> None:
        if self._lab:
            await self._lab.close()
        if self._models:
            await self._models.aclose()

    async def _converse(self, role: "Role", label: str, *, returns: type[T], **request: Any) -> T:
        # Imported here, since a run that asks no model should not wait for the model layer to load.
        from labwright.llm import Models

        self._models = self._models or Models(self.settings, self.root, self.log, self._recording)
        prefix, key = self.conversation_name(self.visit, label)
        return await self._models.ask(
            role=role,
            key=key,
            call_prefix=prefix,
            journal=self.out / "journal" / label,
            returns=returns,
            **request,
        )


def _saved_answer_name(stage: Stage, version: int) -> str:
    return f"{SAVED_ANSWERS}/{stage.name}_v{version}.json"
