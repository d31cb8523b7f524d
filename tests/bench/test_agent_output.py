import pytest

from labwright.bench.agent_output import readable


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ('{"name": "trainer", "message": "CUDA out of memory"}', "CUDA out of memory (name: trainer)"),
        ('{"name": "fit", "loss": 0.5, "ok": false, "at": [1, 2]}', "name: fit, loss: 0.5, ok: false, at: [1, 2]"),
        ('{"message": {"content": [{"text": "Hi"}, {"input": {"path": "a"}}]}}', "Hi (input.path: a)"),
        ('{"text": "\\u001b[1mBold\\u001b[0m\\r\\nNext"}', "Bold\nNext"),
        ("{not JSON", "{not JSON"),
        ("\x1b[31;1mError\x1b[0m\x1b]0;title\x07: no\r", "Error: no"),
        ("\r 10%|#  | 1/10\r 50%|## | 5/10\r100%|###| 10/10", "100%|###| 10/10"),
        ("Out of memory\rTrying again", "Out of memory\nTrying again"),
    ],
)
def test_all_that_a_line_says_is_shown_without_its_terminal_codes(printed, shown):
    assert readable(printed) == shown
