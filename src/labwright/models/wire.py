"""Our conversations as pydantic-ai's messages, and its responses as our replies."""

from pathlib import Path

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from labwright.models.answers import describe_format
from labwright.models.messages import Call, Conversation, Message, Reply, Turn, refusal
from labwright.models.reasoning import without_reasoning, without_unopened_reasoning
from labwright.models.shorten import turns_to_send


def parameters(conversation: Conversation) -> ModelRequestParameters:
    return ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=spec.name, description=spec.description, parameters_json_schema=spec.parameters, strict=False
            )
            for spec in conversation.tools
        ]
    )


def history(conversation: Conversation, model: str, *, sees: bool) -> list[ai.ModelMessage]:
    def shown(message: Message) -> list[ai.UserContent]:
        return [part for image in message.images for part in _image(conversation.folder / image, sees=sees)]

    instructions = f"{conversation.instructions}\n\n{describe_format(conversation.reply_format)}".strip()
    opening = conversation.opening.text
    if conversation.dropped:
        opening += f"\n\n[Your first {conversation.dropped} turns are left out to fit the context.]"
    first = _user([opening, *shown(conversation.opening)])
    messages: list[ai.ModelMessage] = [ai.ModelRequest([first], instructions=instructions)]
    for number, turn in enumerate(turns_to_send(conversation), conversation.dropped):
        # Signed reasoning is valid only for the model that wrote it, after the very history that it saw.
        intact = turn.native is not None and turn.model == model and not conversation.shortened
        response = turn.native if intact else _response(turn, number)
        parts: list[ai.ModelRequestPart] = [
            ai.ToolReturnPart(call.tool_name, result.text or "(no output)", call.tool_call_id)
            for call, result in zip(response.tool_calls, turn.results, strict=False)
        ]
        if not parts:
            parts.append(ai.UserPromptPart(refusal(turn.results[0])))
        if images := [part for result in turn.results for part in shown(result)]:
            parts.append(_user(images))
        messages += [response, ai.ModelRequest(parts, instructions=instructions)]
    return messages


def reply_of(response: ai.ModelResponse) -> Reply:
    text = without_reasoning(without_unopened_reasoning(response.text or ""))
    if response.finish_reason == "length":
        return Reply(text=text, fault="The reply was cut off at the limit on its length. Write less at a time.")
    if response.finish_reason == "content_filter":
        said = (response.provider_details or {}).get("refusal") or "no reason was given"
        return Reply(text=text, fault=f"The model refused: {said}")
    return Reply(
        text=text, calls=[Call(tool=call.tool_name, arguments=_arguments(call)) for call in response.tool_calls]
    )


def _arguments(call: ai.ToolCallPart) -> dict[str, object] | str:
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        return str(call.args)


def _response(turn: Turn, number: int) -> ai.ModelResponse:
    parts: list[ai.ModelResponsePart] = []
    if turn.reply.text.strip() or not turn.reply.calls:
        parts.append(ai.TextPart(turn.reply.text.strip() or "(empty)"))
    for index, call in enumerate(turn.reply.calls):
        # Mistral's servers take only ids of nine letters and digits.
        parts.append(ai.ToolCallPart(call.tool, call.arguments, f"t{number:04}c{index:03}"))
    return ai.ModelResponse(parts)


def _user(content: list[ai.UserContent]) -> ai.UserPromptPart:
    """Plain text where that is enough, since some servers take nothing else."""
    texts = [part for part in content if isinstance(part, str)]
    return ai.UserPromptPart("\n".join(texts) if len(texts) == len(content) else content)


def _image(path: Path, *, sees: bool) -> list[ai.UserContent]:
    name = path.stem.rpartition("-")[0]
    if not sees:
        return [f"[The image {name} is left out, because this model cannot see images.]"]
    return [f"Image {name}:", ai.BinaryContent(path.read_bytes(), media_type=f"image/{path.suffix[1:]}")]
