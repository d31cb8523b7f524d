"""Counts the model calls and prompt characters of finished runs, from their event logs.

A provider is taken to cache a conversation's earlier turns and nothing else. So every instruction, reply format, tool
description, prompt and tool result counts once, as does each reply that a later turn sends back. Images do not.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from labwright.core.events import ModelCall, RoleEnded, RoleStarted, ToolCall
from labwright.core.log import read_events


@dataclass
class Talk:
    key: str
    after: int
    """The most calls, outside tool loops, that had to end before it began."""
    calls: list = field(default_factory=list)
    used_tools: bool = False

    @property
    def uncached(self):
        return sum(len(call.prompt) for call in self.calls) + sum(len(call.reply) for call in self.calls[:-1])

    @property
    def sent(self):
        """With nothing cached."""
        return sum(Talk(self.key, 0, self.calls[:turn]).uncached for turn in range(1, len(self.calls) + 1))


def measure(run):
    talks, open_talks, sequence = {}, {}, 0
    for event in read_events(run / "logs"):
        match event:
            case RoleStarted():
                talks[event.id] = open_talks[event.conversation] = Talk(event.conversation, sequence)
            case ModelCall():
                talks[event.parent].calls.append(event)
            case ToolCall():
                talks[event.parent].used_tools = True
            case RoleEnded():
                talk = open_talks.pop(event.conversation)
                sequence = max(sequence, talk.after + (0 if talk.used_tools else len(talk.calls)))
    return list(talks.values()), sequence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--stages", action="store_true", help="also give the uncached characters of each stage")
    options = parser.parse_args()
    print("Run | Calls | In sequence, outside tool loops | Characters outside tool loops | Uncached in all | Replies")
    for run in options.runs:
        talks, sequence = measure(run)
        calls = [call for talk in talks for call in talk.calls]
        outside, uncached = sum(talk.sent for talk in talks if not talk.used_tools), Counter()
        for talk in talks:
            uncached[talk.key.partition("/")[0]] += talk.uncached
        replies = sum(len(call.reply) for call in calls)
        print(f"{run} | {len(calls)} | {sequence} | {outside:,} | {uncached.total():,} | {replies:,}")
        if options.stages:
            print("".join(f"  {stage}: {characters:,}\n" for stage, characters in uncached.items()))


if __name__ == "__main__":
    main()
