"""A scripted model for `labwright doctor`."""

import json
import re

from support.model_server import Reply


def able(request):
    """A model that does what the checks ask."""
    text, tokens = request.text, len(request.text) // 4
    if "Call look_up" in text and request.turn == 1:
        return Reply(calls=[("look_up", {})], input_tokens=tokens)
    words = [*re.findall(r"Label: (\w+)", text), *request.results, *["green and yellow"] * request.images]
    return Reply(json.dumps({"words": " ".join(words)}), input_tokens=tokens, cached_tokens=tokens * (request.turn > 1))
