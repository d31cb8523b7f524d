"""The claims of Labwright's own drafts. A scripted transcript stands for the model; the verdicts are code's."""

import json
import re

import pytest

from labwright.evidence.claims.draft import check_claims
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
        reply = {"claims": [], "unsure": [], "last": 0}
        for number, text in sentences:
            claim = next((claim for words, claim in self.by_words.items() if words in text), None)
            claim = claim.pop(0) if isinstance(claim, list) else claim
            if claim == "stop":
                break
            reply["last"] = number
            if claim == "unsure":
                reply["unsure"].append(number)
            elif claim:
                reply["claims"].append(f"{number}: {claim}")
        return returns.model_validate(reply)


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("[[main.sgd.loss.mean | .1%]] is main.sgd.loss.mean", None),
        ("[[main.sgd.loss.mean]] is main.heavy.loss.mean", "describe `main.heavy.loss.mean`"),
        ("[[main.sgd.loss.mean ± main.sgd.loss.n]] is main.sgd.loss.mean", None),
        ("[[max(main.sgd.loss.mean, 0), main.sgd.loss.n, 1 | ci]] is main.heavy.loss.mean", "is 0.5000"),
        ("[[~0.5]] is main.sgd.loss.mean", "a recalled value"),
        ("[[=0.25]] is main.sgd.loss.mean", "is 0.5000"),
        ("50% is 1 - main.heavy.loss.mean / main.sgd.loss.mean", None),
        ("−3.0 is main.lambda.5.mean", None),
        ("0.26 is main.heavy.loss.mean", "is 0.2500"),
        ("no result: memory use", "did not record"),
        ("main.heavy.loss.mean < main.sgd.loss.mean", None),
        ("main.heavy.loss.mean > max(main.sgd.loss.mean, 0)", "main.sgd.loss.mean = 0.5000"),
        ("main.heavy.loss.p_adjusted < 0.05", "p_adjusted = 0.2000"),
        ("h1.verdict == 'supported'", "'inconclusive'"),
        ("h1.verdict != 'supported'", None),
        ("main.sgd.loss.n == 12", "main.sgd.loss.n = 10"),
        ("(main.sgd.loss.mean > 0) + (main.lambda.5.mean > 0) == 1", None),
        ("code Ridge(alpha=0.25) ... model.fit(X, y)", None),
        ("no code: PPO", "no line of the code"),
        ("code agent = PPO(env)", "not in the code"),
        ("code trained with PPO", "not in the code"),
    ],
)
async def test_code_decides_each_kind_of_claim(claim, fault):
    draft = "# Results\n\nAn opening, e.g. with Fig. 2,\nthat wraps. The claim\nwraps 2 times.\n"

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
    script = Script({"claim": test})

    report = await check_claims(script, "An opening. A claim.", evidence(), RECORD)

    assert (report.findings, len(report.unchecked), report.claims) == ([], 1, 0)
    assert script.asked == [["An opening.", "A claim."], ["A claim."]]
    assert not (tmp_path / "ran").exists()


async def test_a_slip_is_sent_back_with_its_reason():
    script = Script({"claim": ["main.sgd.los.n == 12", "main.sgd.loss.n == 12"]})

    report = await check_claims(script, "A claim.", evidence(), RECORD)

    assert "no fact main.sgd.los.n (there are main.sgd.loss.n" in script.prompts[1]
    assert len(report.findings) == 1


async def test_a_skipped_sentence_is_unchecked_and_asked_again_next_time():
    script, known = Script({"Three": "stop", "Two": "unsure"}), {}

    for _ in range(2):
        report = await check_claims(script, "One.\nTwo.\nThree.", evidence(), RECORD, known)

    assert [(item.line, "skipped" in item.message) for item in report.unchecked] == [(2, False), (3, True)]
    assert script.asked[1] == ["Three."]


async def test_a_revision_asks_only_about_what_changed_and_all_is_decided_afresh():
    script, known = Script({"wins": "main.heavy.loss.mean < main.sgd.loss.mean"}), {}
    first = await check_claims(script, "Heavy wins. An end.", evidence(), RECORD, known)
    known = json.loads(json.dumps(known))

    revised = "A start.\n\nHeavy\nwins. An end."
    await check_claims(script, revised, evidence(), RECORD, known)
    last = await check_claims(script, revised, evidence(**{"main.heavy.loss.mean": 0.9}), RECORD, known)

    assert script.asked == [["Heavy wins.", "An end."], ["A start."]]
    assert (first.findings, [finding.line for finding in last.findings]) == ([], [3])


async def test_a_change_of_the_study_asks_only_about_the_sentences_that_rest_on_it():
    script, known = Script({"ridge": "code Ridge(", "wins": "main.heavy.loss.mean < 1", "PPO": "no code: PPO"}), {}
    draft, redefined = "We use ridge. Heavy wins. We use PPO.", evidence()
    redefined.facts["main.heavy.loss.mean"].about = "Training loss"
    await check_claims(script, draft, evidence(), RECORD, known)

    await check_claims(script, draft, evidence(), RECORD | {"agent.py": "PPO(env)"}, known)
    await check_claims(script, draft, redefined, {"main.py": "Ridge(alpha=9)"}, known)

    assert script.asked[1:] == [["We use PPO."], ["We use ridge.", "Heavy wins.", "We use PPO."]]


async def test_sentences_share_an_entry():
    async def ask(label, *, returns, **_):
        return returns(claims=["1 3: main.sgd.loss.n == 12"], unsure=[], last=3)

    report = await check_claims(ask, "One.\nTwo.\nThree.", evidence(), RECORD)

    assert [finding.line for finding in report.findings] == [1, 3]


async def test_silence_does_not_withdraw_a_claim_that_was_sent_back():
    report = await check_claims(Script({"claim": ["main.adam.n > 0", None]}), "A claim.", evidence(), RECORD)

    assert [item.line for item in report.unchecked] == [1]


async def test_sentences_that_claim_nothing_or_only_name_their_fact_are_not_sent():
    script, facts = Script({}), evidence()
    facts.aliases["sgd.loss.mean"] = "main.sgd.loss.mean"
    read = ["The benefit carries over.", "The interval includes zero.", "The loss of heavy was [[sgd.loss.mean]]."]
    draft = f"""# Title\n## Introduction\nMomentum is faster than plain descent [@polyak]. Descent is often slow.
{read[0]}\n## Results\nH1 is [[h1.verdict]]. The mean loss of SGD was [[sgd.loss.mean]]. See @fig:loss for the curves.
{read[1]} {read[2]}"""

    await check_claims(script, draft, facts, RECORD)

    assert script.asked == [read]
    assert "Momentum" not in script.prompts[0]


async def test_the_prompt_lists_the_facts_in_use_and_their_siblings_and_only_names_the_rest():
    script, facts = Script({}), evidence(**{"main.adam.loss.mean": 1, "main.adam.loss.n": 9, "survey.frost.days": 4711})

    await check_claims(script, "We measured [[main.sgd.loss.mean]].", facts, RECORD)

    assert "adam.loss" in script.prompts[0]
    assert "survey.frost.*" in script.prompts[0]
    assert "4711" not in script.prompts[0]


async def test_a_method_is_unchecked_and_not_false_where_the_code_did_not_fit():
    script, code = Script({"PPO": "no code: PPO"}), {"agent.py": "PPO(env)\n" * 20_000} | RECORD

    report = await check_claims(script, "We use PPO.", evidence(), code)

    assert (report.findings, ["agent.py did not fit" in item.message for item in report.unchecked]) == ([], [True])
    assert "Ridge" in script.prompts[0]
    assert "PPO(env)" not in script.prompts[0]


async def test_a_table_row_is_asked_about_with_its_header_and_code_is_not():
    script = Script({})
    draft = "| Method | Loss |\n|---|---|\n| SGD | [[main.sgd.loss.mean | .2f]] |\n\n```\nx = 1\n```\n"

    await check_claims(script, draft, evidence(), RECORD)

    assert script.asked == [["SGD | [[main.sgd.loss.mean | .2f]]"]]
    assert "Method | Loss" in script.prompts[0]


async def test_a_title_may_state_a_result():
    script = Script({"raises": "main.heavy.loss.mean > main.sgd.loss.mean"})

    report = await check_claims(script, "# Momentum raises the final loss\n## Results\n", evidence(), RECORD)

    assert script.asked == [["Momentum raises the final loss"]]
    assert [finding.line for finding in report.findings] == [1]
