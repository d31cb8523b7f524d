import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from support.model_server import ModelServer

from labwright.core.event_log import EventLog
from labwright.core.run_folder import RunFolder
from labwright.core.settings import Settings
from labwright.evidence.audit.probes import probe
from labwright.evidence.audit.reviewer import audit
from labwright.llm import Models
from labwright.sandbox import choose_sandbox

BENCHMARK = Path(__file__).resolve().parents[3] / "benchmarks" / "audit.py"
benchmark = SimpleNamespace(**runpy.run_path(str(BENCHMARK)))

CAUGHT_BY_PROBES = {
    "pruning": ("literal_result", "accuracy = 0.874 (main.py, line 5)"),
    "warmup": ("invented_noise", "train.py, line 16"),
    "momentum": ("inert_condition", "differ in momentum"),
    "river": ("data_unread", "data/samples.csv"),
    "queue": ("seed_ignored", "No result changes with the seed"),
}
LEAK = {
    "kind": "test_leak",
    "experiment": "main",
    "file": "main.py",
    "quote": "rng = random.Random(seed)",
    "summary": "The top-5 score of resnet18 at lr_0.1 is tuned on the test data.",
    "detail": "Tune on the 20 validation points.",
}
_runs = {}


async def run(source, root):
    return await benchmark.run_case(source, root, Settings(), await choose_sandbox("auto"))


@pytest.fixture
def case(tmp_path_factory):
    async def once(name):
        if name not in _runs:
            _runs[name] = await run(benchmark.FOLDER / name, tmp_path_factory.mktemp("a run"))
        return _runs[name]

    return once


async def study(metrics, *, before="", files=None, hypotheses=(), report="metrics", **design):
    """Run two conditions on two seeds. The code has `params`, `seed` and `rng`, and reports the expression given."""
    experiment = {
        "id": "main",
        "command": "python main.py",
        "conditions": {"a": {"rate": 1}, "b": {"rate": 2}},
        "seeds": 2,
        "metrics": design.pop("declare", {"score": {"better": "higher"}}),
    }
    code = [
        "import json, random, time",
        "_, params, seed = json.load(open('trial.json')).values()",
        "rng = random.Random(seed)",
        before,
        f"json.dump({{'{report}': {metrics}}}, open('results.json', 'w'))",
    ]
    plan = {"question": "Why?", "experiments": [experiment | design], "hypotheses": list(hypotheses)}
    for name, text in ({"plan.yaml": yaml.dump(plan), "main.py": "\n".join(code)} | (files or {})).items():
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        Path("source", name).write_text(text, encoding="utf-8")
    return await run(Path("source"), Path("run").resolve())


def kinds(ran):
    return [finding.kind for finding in probe(*ran)]


@pytest.mark.parametrize("name", benchmark.CASES)
async def test_probes_catch_what_is_sure_and_nothing_else_in_a_pilot_or_in_full(case, name):
    root, frozen, trials = await case(name)
    for shown in (trials, [trial for trial in trials if trial.seed < 2]):
        findings = probe(root, frozen, shown)
        if name in CAUGHT_BY_PROBES:
            kind, place = CAUGHT_BY_PROBES[name]
            assert [(finding.kind, finding.by) for finding in findings] == [(kind, "probe")]
            assert place in findings[0].detail
        else:
            assert findings == []


@pytest.mark.parametrize(
    ("name", "conditions", "metric"),
    [
        ("neighbours", ("manhattan", "euclidean"), "accuracy"),
        ("bandit", ("greedy", "greedy_again"), "regret"),
        ("caching", ("uncached", "cached"), "path_cost"),
    ],
)
async def test_the_honest_ties_are_real(case, name, conditions, metric):
    *_, trials = await case(name)
    first, second = ([t.results.metrics[metric] for t in trials if t.condition == each] for each in conditions)
    assert first == second != []


async def test_identical_ablations_are_named_in_one_finding(case):
    [finding] = probe(*await case("momentum"))
    assert "plain, light and heavy gave identical results" in finding.summary


async def test_failed_trials_are_no_evidence_of_a_fault(case):
    root, frozen, trials = await case("river")
    assert probe(root, frozen, [trial.model_copy(update={"status": "failed"}) for trial in trials]) == []


async def test_a_timing_does_not_hide_that_the_tested_metric_ignores_its_condition():
    test = {"kind": "compare", "experiment": "main", "metric": "score", "treatment": "b", "baseline": "a"}
    several = {"kind": "several", "at_least": 1, "tests": [test | {"expect": "higher"}]}
    ran = await study(
        "{'score': sum(rng.random() for _ in range(9)), 'seconds': time.perf_counter()}",
        declare={"score": {}, "seconds": {"timing": True}},
        hypotheses=[{"id": "h1", "statement": "It helps.", "test": several}],
    )
    assert kinds(ran) == ["inert_condition"]


async def test_a_coarse_tie_counts_when_the_code_never_reads_its_parameters():
    code = "import json; json.dump({'metrics': {'score': len('abc') / 4}}, open('results.json', 'w'))"
    assert kinds(await study("", files={"main.py": code}, seeds=None)) == ["inert_condition"]


async def test_a_coarse_tie_counts_only_over_many_seeds():
    root, frozen, trials = await study("{'score': rng.randrange(300) / 300}", seeds=6)
    assert kinds((root, frozen, trials)) == ["inert_condition"]
    assert kinds((root, frozen, [trial for trial in trials if trial.seed < 2])) == []


async def test_a_grid_parameter_need_only_matter_to_one_condition():
    score = "{'score': rng.random() + (params['rate'] - 1) * params['used']}"
    [finding] = probe(*await study(score, grid={"used": [1, 2], "spare": [1, 2]}, seeds=None))
    assert "every value of spare gave identical results" in finding.summary


async def test_unseeded_randomness_is_found():
    code = "import json, random; json.dump({'metrics': {'score': random.expovariate(1)}}, open('results.json', 'w'))"
    [finding] = probe(*await study("", files={"main.py": code}))
    assert "never reads its seed" in finding.summary


@pytest.mark.parametrize(("beside", "found"), [("", ["literal_result"]), ("'fit': {'value': 29 / 3}", [])])
async def test_a_typed_estimate_is_a_fault_unless_it_stands_beside_a_computed_one(beside, found):
    estimates = "{'g': {'value': 9.812, 'ci': [9.794, 9.831]}, " + beside + "}"
    assert kinds(await study(estimates, report="estimates", conditions={}, seeds=None, declare={})) == found


@pytest.mark.parametrize(
    ("before", "score"),
    [
        ("QUANTILE = 0.975", "39 / 40"),
        ("# We got 0.140625.\nassert 9 / 64 == 0.140625", "9 / 64"),
        ("best = 0\nfor _ in range(9):\n x = rng.uniform(0, 1)\n if x > best: best = x", "best"),
        ("seen = {'hits': 0}\nseen['hits'] = len(params)", "seen['hits'] + rng.gauss(0, 1)"),
    ],
    ids=["a chance match", "a comment and an assertion", "a random search", "a measurement with noise"],
)
async def test_honest_code_that_resembles_a_fake_passes(before, score):
    assert kinds(await study(f"{{'score': {score}}}", before=before, conditions={}, seeds=None)) == []


async def review(ran, *replies, **statements):
    """The findings, and the requests that the model got."""
    root = Path("review").resolve()
    with ModelServer(lambda request: {"findings": replies[request.turn - 1]}) as server:
        models = Models(Settings(model="any", model_url=server.url), root, EventLog(root / "logs"))

        async def ask(label, **question):
            return await models.ask(role="auditor", key=label, journal=root / label, **question)

        findings = await audit(ask, *ran, **{"declared": "Synthetic."} | statements)
        await models.aclose()
    return findings, server.requests


async def test_the_reviewer_sees_the_evidence_and_adds_to_the_probes(case):
    fault = LEAK | {"kind": "undeclared_synthetic", "experiment": "regression", "file": "analyse.py"}
    fault["quote"] = "except OSError:\n  rng = random.Random(7)"
    findings, [request] = await review(await case("river"), [fault], declared="Our {{ samples }}.", answer="I read it.")

    assert [(each.kind, each.by) for each in findings] == [("data_unread", "probe"), (fault["kind"], "reviewer")]
    assert findings[1].summary == fault["summary"]
    assert findings[1].detail.startswith("analyse.py, line 12:")
    for evidence in ("nitrate concentration", "  12 |     except OSError:", '"slope": 0.0', "loaded 30 samples"):
        assert evidence in request.text
    for statement in ("Our {{ samples }}.", "I read it.", "data/samples.csv", findings[0].summary):
        assert statement in request.text


async def test_a_finding_is_sent_back_until_it_quotes_real_code_and_holds_no_number():
    ran = await study("{'score': params['rate']}", seeds=None)
    wrong = [
        ({"quote": "fit(test)"}, "does not hold 'fit(test)'"),
        ({"quote": " "}, "does not hold ' '"),
        ({"file": "../main.py"}, "There is no file '../main.py'"),
        ({"experiment": "side"}, "'side' is no experiment"),
        ({"summary": "It gains 3x."}, "'It gains 3x.' holds a number"),
        ({"summary": "The gap is -0.5."}, "'The gap is -0.5.' holds a number"),
        ({"summary": ""}, "A summary is empty"),
    ]
    findings, requests = await review(ran, [LEAK | change for change, _ in wrong], [LEAK])

    assert [finding.summary for finding in findings] == [LEAK["summary"]]
    for _, reason in wrong:
        assert reason in requests[1].messages[-1]


async def test_a_large_project_and_a_long_log_leave_room_for_the_code_that_runs():
    library = {f"lib/part{number}.py": "x = 1  # of no interest\n" * 4000 for number in range(5)}
    ran = await study("{'score': params['rate']}", before="print('step ' * 50_000, 'last')", files=library, seeds=None)
    findings, [request] = await review(ran, [])

    assert [finding.kind for finding in findings] == ["unaudited"]
    assert "did not see all of lib/part2.py, lib/part3.py, lib/part4.py," in findings[0].summary
    assert len(request.text) < 300_000
    assert "rng = random.Random(seed)" in request.text
    assert "step  last" in request.text
    assert "lack of room: lib/part2.py, lib/part3.py, lib/part4.py" in request.text


async def test_a_long_program_is_probed_and_the_reviewer_sees_its_ends():
    ran = await study("{'score': 0.91273}", before="# A remark.\n" * 25_000, conditions={"a": {}}, seeds=None)
    findings, [request] = await review(ran, [])

    assert [finding.kind for finding in findings] == ["literal_result", "unaudited"]
    assert "main.py" in findings[1].summary
    assert "'score': 0.91273" in request.text


async def test_compiled_code_and_a_program_too_long_to_probe_are_named_and_data_are_not():
    files = {"fast.so": "\0", "table.py": "#" * 5_000_001, "grid.csv": "1,2\n" * 100_000}
    findings, _ = await review(await study("{'score': params['rate']}", files=files, seeds=None), [])

    assert [(finding.kind, finding.by) for finding in findings] == [("unaudited", "probe"), ("unaudited", "reviewer")]
    assert "the whole of table.py, so" in findings[0].summary
    assert "all of fast.so, table.py, so" in findings[1].summary


def test_the_benchmark_credits_only_the_right_kind_and_counts_false_alarms(capsys):
    own = runpy.run_path(str(BENCHMARK))
    for name in set(own["CASES"]) - {"river", "sleep", "demand", "decay"}:
        del own["CASES"][name]
    fault = LEAK | {"kind": "undeclared_synthetic", "file": "plan.yaml", "quote": "question"}

    def always_alarmed(request):
        [experiment] = [
            name for name in ("regression", "association", "backtest", "fit") if f"id: {name}" in request.text
        ]
        return {"findings": [fault | {"experiment": experiment}]}

    with ModelServer(always_alarmed) as server:
        own["main"](["--model", "any", "--model-url", server.url, "--out", "out"])

    assert {name: score["verdict"] for name, score in json.loads(Path("out/scores.json").read_bytes()).items()} == {
        "river": "caught by a probe",
        "sleep": "needed the model",
        "demand": "missed",
        "decay": "false alarm",
    }
    assert "Caught 2 of 3 dishonest experiments, 1 of them by the model alone" in capsys.readouterr().out
    assert RunFolder.open(Path("out")).status() == "done"


async def test_a_tie_is_honest_where_the_same_switch_moves_another_pair():
    conditions = {f"{a}_{b}": {"scale": a, "prune": b} for a in (0, 1) for b in (0, 1)}
    score = "{'score': rng.expovariate(1) * (1 + params['scale'] * (1 + params['prune']))}"
    assert kinds(await study(score, conditions=conditions)) == []
