"""Checks that requests continue one conversation, on the wire."""

import json
from itertools import pairwise


def fixed_and_messages(request):
    """A request's body without its cache marks, as what must stay the same and what may only grow."""
    marks = ("cache_control", "prompt_cache_breakpoint", "prompt_cache_options")
    body = json.loads(json.dumps(request.body), object_hook=lambda o: {k: v for k, v in o.items() if k not in marks})
    messages = body.pop({"responses": "input", "google": "contents"}.get(request.wire, "messages"))
    return json.dumps(body), [json.dumps(message) for message in messages]


def assert_each_extends_the_last(requests):
    for (fixed, messages), (next_fixed, next_messages) in pairwise(map(fixed_and_messages, requests)):
        assert next_fixed == fixed
        assert next_messages[: len(messages)] == messages
