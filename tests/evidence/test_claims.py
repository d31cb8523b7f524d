"""The claims of Labwright's own drafts. A scripted transcript stands for the model; the verdicts are code's."""

import json
import re

import pytest

from labwright.evidence.claims import check_claims
from labwright.evidence.facts import Evidence, Fact

VALUES = {
    "main.sgd.loss.mean": 0.5,
    "main.sgd.loss.n": 10,
    "main.heavy.loss.mean": 0.25,
    "main.heavy.loss.p_adjusted": 0.2,
    "main.lambda.5.mean": -3.0,
    "h1.verdict": "inconclusive",
}
RECORD = {"main.py": "# trained with PPO\nmodel = Ridge(alpha=0.25)\nmodel.fit( X,\n    y)\n"}


def evidence(**changes):
    return Evidence(facts={name: Fact(name=name, value=value) for name, value in (VALUES | changes).items()})


class Script:
    """Transcribes a sentence by the words that it holds. With a list, each call takes the next transcript."""

    def __init__(self, by_words):
        self.by_words = by_words
        self.asked = []
        self.prompts = []

    async def __call__(self, label, *, instructions, prompt, returns, check=None):
        sentences = re.findall(r"^S(\d+) (.*)", prompt, re.MULTILINE)
        self.asked.append([text for _, text in sentences])
        self.prompts.append(prompt)
        reply = {"claims": [], "none": [], "unsure": []}
        for number, text in sentences:
            claim = next((claim for words, claim in self.by_words.items() if words in text), "none")
            claim = claim.pop(0) if isinstance(claim, list) else claim
            if isinstance(claim, tuple):
                reply["claims"].append(dict(zip(("s", "kind", "says", "test"), (number, *claim), strict=True)))
            elif claim != "skip":
                reply[claim].append(number)
        return returns.model_validate(reply)


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        (("value", "[[main.sgd.loss.mean | .1%]]", "main.sgd.loss.mean"), None),
        (("value", "[[main.sgd.loss.mean]]", "main.heavy.loss.mean"), "describe `main.heavy.loss.mean`"),
        (("value", "50%", "1 - main.heavy.loss.mean / main.sgd.loss.mean"), None),
        (("value", "−3.0", "main.lambda.5.mean"), None),
        (("value", "0.26", "main.heavy.loss.mean"), "is 0.2500"),
        (("value", "memory use", ""), "did not record"),
        (("comparison", "", "main.heavy.loss.mean < main.sgd.loss.mean"), None),
        (("comparison", "", "main.heavy.loss.mean > max(main.sgd.loss.mean, 0)"), "main.sgd.loss.mean = 0.5000"),
        (("significance", "", "main.heavy.loss.p_adjusted < 0.05"), "p_adjusted = 0.2000"),
        (("significance", "", "h1.verdict == 'supported'"), "'inconclusive'"),
        (("significance", "", "h1.verdict != 'supported'"), None),
        (("count", "10", "main.sgd.loss.n"), None),
        (("count", "12", "main.sgd.loss.n"), "it says 12"),
        (("count", "1", "(main.sgd.loss.mean > 0) + (main.lambda.5.mean > 0)"), None),
        (("method", "ridge regression", "Ridge(alpha=0.25)\n...\nmodel.fit(X, y)"), None),
        (("method", "PPO", ""), "no line of the code"),
        (("method", "PPO", "agent = PPO(env)"), "not in the code"),
        (("method", "PPO", "trained with PPO"), "not in the code"),
    ],
)
async def test_code_decides_each_kind_of_claim(claim, fault):
    draft = "# Results\n\nAn opening, e.g. with Fig. 2,\nthat wraps. The claim\nwraps too.\n"

    report = await check_claims(Script({"The claim": claim}), draft, evidence(), RECORD)

    assert (report.claims, report.unchecked) == (1, [])
    assert [(finding.line, fault in finding.message) for finding in report.findings] == [(4, True)] * bool(fault)


@pytest.mark.parametrize(
    "test",
    [
        "main.adam.loss.mean > 0",
        "1 > 2",
        "main.sgd.loss.mean",
        "main.sgd.loss.mean / 0 > 1",
        "main.sgd.loss.n ** 9 ** 9 ** 9 > 1",
        "h1.verdict * 99999999999 == ''",
        "__import__('os').mkdir('ran') or main.sgd.loss.mean > 0",
    ],
)
async def test_a_claim_that_cannot_be_worked_out_is_unchecked_and_no_finding(test, tmp_path):
    script = Script({"claim": ("comparison", "", test)})

    report = await check_claims(script, "An opening. The claim.", evidence(), RECORD)

    assert (report.findings, len(report.unchecked), report.claims) == ([], 1, 0)
    assert script.asked == [["An opening.", "The claim."], ["The claim."]]
    assert not (tmp_path / "ran").exists()


async def test_a_slip_is_sent_back_with_its_reason():
    script = Script({"claim": [("count", "12", "main.sgd.los.n"), ("count", "12", "main.sgd.loss.n")]})

    report = await check_claims(script, "The claim.", evidence(), RECORD)

    assert "no fact main.sgd.los.n (there are main.sgd.loss.n" in script.prompts[1]
    assert len(report.findings) == 1


async def test_a_skipped_sentence_is_unchecked_and_asked_again_next_time():
    script, known = Script({"One": "skip", "Two": "unsure"}), {}

    for _ in range(2):
        report = await check_claims(script, "One.\nTwo.\nThree.", evidence(), RECORD, known)

    assert [(item.line, "skipped" in item.message) for item in report.unchecked] == [(1, True), (2, False)]
    assert script.asked[1] == ["One."]


async def test_a_revision_asks_only_about_what_changed_and_all_is_decided_afresh():
    script, known = Script({"wins": ("comparison", "", "main.heavy.loss.mean < main.sgd.loss.mean")}), {}
    first = await check_claims(script, "Heavy wins. An end.", evidence(), RECORD, known)
    known = json.loads(json.dumps(known))

    revised = "A start.\n\nHeavy\nwins. An end."
    await check_claims(script, revised, evidence(), RECORD, known)
    last = await check_claims(script, revised, evidence(**{"main.heavy.loss.mean": 0.9}), RECORD, known)

    assert script.asked == [["Heavy wins.", "An end."], ["A start."]]
    assert (first.findings, [finding.line for finding in last.findings]) == ([], [3])

    await check_claims(script, revised, evidence(), {"main.py": "other()"}, known)
    assert len(script.asked[-1]) == 3


async def test_a_table_row_is_asked_about_with_its_header_and_code_is_not():
    script = Script({})
    draft = "| Method | Loss |\n|---|---|\n| SGD | [[main.sgd.loss.mean | .2f]] |\n\n```\nx = 1\n```\n"

    await check_claims(script, draft, evidence(), RECORD)

    assert script.asked == [["SGD | [[main.sgd.loss.mean | .2f]]"]]
    assert "Method | Loss" in script.prompts[0]


async def test_a_title_may_state_a_result():
    script = Script({"raises": ("comparison", "", "main.heavy.loss.mean > main.sgd.loss.mean")})

    report = await check_claims(script, "# Momentum raises the final loss\n## Results\n", evidence(), RECORD)

    assert script.asked == [["Momentum raises the final loss"]]
    assert [finding.line for finding in report.findings] == [1]
