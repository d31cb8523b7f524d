"""Makes the archive of what users store, with a released Labwright and its own scripted model. See README.md."""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

from platformdirs import user_cache_path
from support.bench_site import bench_variables, judge
from support.command import labwright
from support.model_server import KEY, ModelServer
from support.revising import REVIEW, Reviser
from support.study import QUESTION, Study, write_pdf
from support.website import MODEL, PASSWORD, Site

from labwright.bench.tasks import SHIPPED

PLACE = Path("/tmp/stored-by-a-release")
VISITS = {
    "control": {1: [9, 11, 10], 2: [14, 15, 13], 3: [6, 7, 8]},
    "treated": {4: [6, 5, 7], 5: [11, 10, 9], 6: [3, 4, 2]},
}
MEASURE = """\
import json, math, sys
trial = json.load(open("trial.json"))
def ratio(value, error):
    return {"value": value, "ci": [value * math.exp(sign * 1.959964 * error) for sign in (-1, 1)], "method": "Wald"}
right = {
    "ties": {"old": [63, 65, 77, 87, 41, 47, 81, 87], "new": [64, 66, 79, 90, 42, 46, 83, 87]},
    "coarse": {"old": [50, 25], "new": [75, 50]},
}
if sys.argv[1] == "ratios":
    results = {"estimates": {"large": ratio(6, 0.6), "small": ratio(1.1, 0.2), "none": ratio(1.01, 0.3)}}
else:
    results = {"metrics": {"accuracy": right[sys.argv[1]][trial["condition"]][trial["seed"]] / 100}}
json.dump(results, open("results.json", "w"))
"""


def do(*arguments, model=None, exits=0):
    with ModelServer(model) as server:
        flags = ("--model", "scripted", "--model-url", server.url) if model else ()
        done = labwright(*arguments, *flags)
    assert done.returncode == exits, done.stdout + done.stderr


def make_runs():
    start = ("run", QUESTION, "--mode", "demo", "--out")
    do(*start, "finished", "--papers", write_pdf(Path("given/ball.pdf")), model=Study())
    do(*start, "at_a_gate", "--pause", "gates", model=Study(), exits=3)
    do(*start, "after_trials", "--data", "given/visits.csv", "--to-stage", "experiment_run", model=GivenData())
    do(*start, "revised", model=Study())
    Path("given/review.md").write_text(REVIEW, encoding="utf-8")
    do("revise", "revised", "--feedback", "given/review.md", model=Reviser())
    do(*start, "supplied", "--results", "given/visits.csv", "--baseline", "control", model=Supplied())


class GivenData(Study):
    def design(self, request):
        design = super().design(request)
        design["data_sets"].append({"name": "visits", "origin": "given", "description": "Scores at three visits."})
        return design


class Supplied(Study):
    def results(self, request):
        return (
            "The mean score is [[results.control.score.mean | .3f]] for the controls, and "
            "[[results.treated.score.mean | .3f]] for the treated (@tbl:results.summary).\n\n"
            "$$d = a - b$$\n\n![Scores.](fig:results.score)\n\n![Summary.](tbl:results.summary)"
        )


def make_table():
    rows = [
        f"{condition},{subject},{score}"
        for condition, subjects in VISITS.items()
        for subject, scores in subjects.items()
        for score in scores
    ]
    Path("given/visits.csv").write_text("\n".join(["condition,subject,score", *rows, ""]), encoding="utf-8")


def make_experiment():
    compared = {"conditions": {"old": {}, "new": {}}, "metrics": {"accuracy": {"better": "higher"}}}
    designs = {"ratios": {}, "ties": compared | {"seeds": 8}, "coarse": compared | {"seeds": 2}}
    above_one = {"kind": "threshold", "experiment": "ratios", "reference": 1}
    better = {"kind": "compare", "metric": "accuracy", "treatment": "new", "baseline": "old"}
    plans = {
        "ratios": [above_one | {"estimate": name} for name in ("large", "small", "none")],
        "ties": [better | {"experiment": "ties", "method": "rank"}],
        "coarse": [better | {"experiment": "coarse"}],
    }
    for name, tests in plans.items():
        plan = {
            "question": "Is the new method better?",
            "experiments": [{"id": name, "command": f"python measure.py {name}"} | designs[name]],
            "hypotheses": [
                {"id": f"h{number}", "statement": "It is higher.", "test": test | {"expect": "higher"}}
                for number, test in enumerate(tests, 1)
            ],
        }
        (code := Path("given", name)).mkdir()
        (code / "plan.yaml").write_text(json.dumps(plan), encoding="utf-8")
        (code / "measure.py").write_text(MEASURE, encoding="utf-8")
        do("experiment", code, "--out", f"experiment_{name}")


def make_workspace():
    agents = bench_variables("given")["LABWRIGHT_SERVER_AGENTS"]
    task = shutil.copytree(SHIPPED / "Example_000", "given/Example_000")
    do("bench", "run", task, "--agents", agents, "--agent", "tiny", "--out", "workspaces")
    do("bench", "score", "workspaces", "--out", "given/judge", model=judge)


def make_site():
    with ModelServer(Study()) as server, Site(PLACE / "site", server.variables) as site:
        user = site.member()
        user.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
        run = user.call("POST", "/api/runs", data={"question": QUESTION, "mode": "demo", "pause": "none"})
        assert user.at_rest(f"/api/runs/{run['id']}")["status"] == "done"
        link = user.call("POST", f"/api/runs/{run['id']}/share")["link"]
    known = {"username": user.name, "password": PASSWORD, "key": KEY, "model": MODEL, "run": run["id"]}
    Path("site/user.json").write_text(json.dumps(known | {"shared": link.split("/")[-2]}), encoding="utf-8")


def without_owner(member):
    """Built environments are caches that belong to one machine, and the server's log is not stored data."""
    if member.name in ("site/home/environments", "site/server.log"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(archive):
    PLACE.mkdir()
    os.chdir(PLACE)
    os.environ.update(LABWRIGHT_HOME=f"{PLACE}/home", XDG_CONFIG_HOME=f"{PLACE}/config", LABWRIGHT_OFFLINE="true")
    Path("given").mkdir()
    Path("home").mkdir()
    Path("home/environments").symlink_to(user_cache_path("labwright-tests/environments", ensure_exists=True))
    for make in (make_table, make_experiment, make_workspace, make_runs, make_site):
        make()
    shutil.move("home/knowledge", "knowledge")
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for name in sorted({path.name for path in PLACE.iterdir()} - {"given", "home", "config"}):
            packed.add(name, filter=without_owner)
    shutil.rmtree(PLACE)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
