"""How the web words the pipeline's errors."""

from pathlib import Path
from typing import get_args

import pytest

from labwright.core.errors import BadInput, ErrorCode, Paused, RunFailed
from labwright.core.run_folder import RunState
from labwright.web.errors import redact, web_errors, web_message


@pytest.mark.parametrize("code", get_args(ErrorCode))
def test_an_error_with_a_code_gets_none_of_the_terminals_remedy(code):
    error = BadInput("It stopped.", "Type this.", code=code, facts={"unit": "tokens", "advice": "Mend it."})
    message = web_message(error)
    assert message.startswith("It stopped.")
    assert "Type this" not in message
    assert "{" not in message


def test_a_stored_error_is_worded_from_its_facts():
    state = RunState(question="Why?")
    state.set_status("paused", "", Paused("It is spent.", code="over_limit", facts={"unit": "minutes"}))
    stored = RunState.model_validate_json(state.model_dump_json()).error
    assert web_message(stored) == "It is spent. An admin can raise the server's limit of minutes."


def test_an_error_keeps_its_kind_and_code():
    with pytest.raises(Paused) as caught, web_errors():
        raise Paused("It is spent.", "Resume it with a higher --budget.", code="over_budget")
    assert (caught.value.code, caught.value.remedy) == ("over_budget", "Give a higher budget, and resume the run.")


def test_text_without_a_code_loses_its_paths_and_commands():
    text = "/srv/runs/one/run.json and /etc/labwright/x.toml differ. Run `labwright verify`. Restore it."
    assert redact(text, Path("/srv/runs/one")) == "run.json and x.toml differ. Restore it."


def test_a_wrong_key_gets_the_remedy_of_its_page_and_its_owner():
    error = RunFailed("The model m failed in v2/01-topic_init/lead: HTTP 401.", "Check A_API_KEY.", code="wrong_key")
    assert web_message(error, again="score it again") == (
        "The model m failed in “Goal”: HTTP 401. "
        "The key was refused. Save a working one on your Account page, and score it again."
    )
    assert "Account" not in web_message(error, own_key=False)
    assert "Tell an admin" in web_message(error, own_key=False)


def test_the_cause_of_an_error_with_a_code_is_kept_whole():
    error = BadInput("It is wrong. The command has --fast twice.", code="edit_refused", facts={"advice": ""})
    assert web_message(error) == error.cause


def test_stages_get_their_titles_and_plain_words_stay():
    text = "Going back to iterative_refine: the synthesis in 07-synthesis/lead#2 omits code/topic_init.py."
    assert redact(text) == "Going back to “Repairs”: the synthesis in “Synthesis” omits code/topic_init.py."
