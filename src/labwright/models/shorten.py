"""Make a conversation fit a model's context, oldest turns first. The journal keeps it whole."""

from typing import Any

from labwright.models.messages import Call, Conversation, Message, Reply, Turn

KEPT_CHARACTERS = 400


def shorten(conversation: Conversation) -> bool:
    """Send less from now on. False if there is nothing more to leave out."""
    before = _size(turns_to_send(conversation))
    while _give_way(conversation):
        if _size(turns_to_send(conversation)) < before:
            return True
    return False


def turns_to_send(conversation: Conversation) -> list[Turn]:
    turns, shortened = conversation.turns, conversation.shortened
    return [*map(_in_short, turns[conversation.dropped : shortened]), *turns[shortened:]]


def _give_way(conversation: Conversation) -> bool:
    # Halving takes few failed requests, and leaves the prefix alone for a while, so that it can be cached.
    older = len(conversation.turns) - 1
    sent = turns_to_send(conversation)
    if conversation.shortened < older:
        conversation.shortened += (older - conversation.shortened + 1) // 2
    elif conversation.shortened == older and _size(sent[-1:]) > _size(sent[:-1]):
        conversation.shortened += 1
    elif conversation.dropped < older:
        conversation.dropped += (older - conversation.dropped + 1) // 2
    else:
        return False
    return True


def _size(turns: list[Turn]) -> int:
    return sum(len(turn.model_dump_json(include={"reply", "results"})) for turn in turns)


def _in_short(turn: Turn) -> Turn:
    calls = [Call(tool=call.tool, arguments=_clip(call.arguments)) for call in turn.reply.calls]
    return Turn(
        model=turn.model,
        reply=Reply(text=_clip(turn.reply.text), calls=calls),
        results=[Message(text=_clip(result.text)) for result in turn.results],
    )


def _clip(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clip(item) for key, item in value.items()}
    if isinstance(value, str) and len(value) > KEPT_CHARACTERS + 100:
        half = KEPT_CHARACTERS // 2
        return f"{value[:half]}\n[{len(value) - 2 * half:,} characters left out to fit the context]\n{value[-half:]}"
    return value
