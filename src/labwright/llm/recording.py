"""Replies kept by conversation and turn, so that a run can be repeated with no model."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from labwright.core.errors import BadInput, RunFailed
from labwright.core.files import read_text, write_text
from labwright.llm.messages import Conversation, Reply, Turn, as_yaml


@dataclass
class Recording:
    folder: Path
    extend: bool = False
    """Ask the model for the replies that are missing, and add them."""

    def replay(self, conversation: Conversation) -> Turn | None:
        """The conversation's next turn, or None if the model is to be asked for it."""
        replies, done = self._read(conversation.key), len(conversation.turns)
        if done < len(replies):
            return Turn(reply=replies[done], model="recording", cost_usd=0)
        if self.extend:
            return None
        last = conversation.turns[-1] if done else None
        refusal = f" Its last answer was refused: {last.results[0].text}" if last and not last.reply.calls else ""
        raise RunFailed(
            f"The recording has no reply {done + 1} for {conversation.key}.{refusal}",
            "`labwright demo --record FOLDER` asks a model for the replies that are missing.",
            code="not_recorded",
        )

    def add(self, conversation: Conversation, reply: Reply) -> None:
        replies = [*(turn.reply for turn in conversation.turns), reply]
        write_text(self._path(conversation.key), as_yaml([each.model_dump(exclude_defaults=True) for each in replies]))

    def _read(self, key: str) -> list[Reply]:
        path = self._path(key)
        try:
            return [Reply.model_validate(each) for each in yaml.safe_load(read_text(path)) or []]
        except FileNotFoundError:
            return []
        except (yaml.YAMLError, ValueError, TypeError) as error:
            raise BadInput(f"The recording {path} is not a list of replies.", "Restore it, or delete it.") from error

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.yaml"
