"""Fills a server with what each kind of page shows, and lists the kinds, for benchmarks/web.py."""

import json
import os
import random
import re
import shutil
from html import unescape
from urllib.parse import urlsplit

from support.bench_site import make_run
from support.scoring import picture
from support.website import MODEL

from labwright.bench.tasks import SHIPPED
from labwright.core.event_log import EVENTS_FILE
from labwright.core.files import write_json, write_text

LOG = f"logs/{EVENTS_FILE}"
WORDS = ["momentum", "wells", "calibration", "pruning", "galaxies", "enzymes", "rainfall", "alloys", "markets", "sleep"]
TASKS = [f"{word.title()}_{number:03}" for word in WORDS for number in range(4)]
AGENTS = 10
NOT_TIMED = {"logout/", "join/<token>/"}
"""One is no page, and the other is the page of signup/."""


def store_runs(member, source, count, **fields):
    """Files are hard links to the source's, but for the log of a run that will grow."""
    from labwright.web.models import Run, User

    owner = User.objects.get(username=member.name)
    titles = (f"Does {' or '.join(random.sample(WORDS, 2))} matter, in study {number}?" for number in range(count))
    runs = Run.objects.bulk_create(Run(owner=owner, title=title, model=MODEL, **fields) for title in titles)
    for run in runs:
        shutil.copytree(source, run.folder, copy_function=os.link)
        if run.active:
            (run.folder / LOG).unlink()
            shutil.copy(source / LOG, run.folder / LOG)
    return runs


def make_tasks(folder):
    for task in TASKS:
        shutil.copytree(SHIPPED / "Example_000", folder / task)
    return folder


def store_bench_runs(owner):
    """Ten agents on forty tasks, each run with a report of its own, 500 printed lines and a score."""
    from labwright.web.models import Run

    runs = []
    for task, agent in ((task, f"agent{number}") for task in TASKS for number in range(AGENTS)):
        run = Run(owner=owner, kind="bench", title=agent, task=task, agent=agent, status="done", published=True)
        lines = (json.dumps({"type": "assistant", "text": " ".join(random.choices(WORDS, k=20))}) for _ in range(500))
        sections = (f"## Part {n}\n\n{' '.join(random.choices(WORDS, k=200))}\n\n![](images/a.png)" for n in range(8))
        files = {"report/report.md": "\n\n".join(sections), "_agent_output.jsonl": "\n".join(lines)}
        files["code/fit.py"] = f"# {run.id}\n" + "period = 2 * pi * (length / g) ** 0.5\n" * 100
        run.score = random.randrange(2000, 7000) / 100
        meta = {"task_id": task, "agent_key": agent, "agent_name": agent, "duration_seconds": 600, "cost_usd": 2}
        picture(make_run(run.folder, run.score, files, **meta) / "report/images/a.png", (9, 9, 9))
        runs.append(run)
    return Run.objects.bulk_create(runs)


def score_again(run):
    """Change a run's score as a judge's job does."""
    write_json(run.folder / "Example_000_1/_score.json", score_of(run) | {"total_score": random.randrange(20, 70)})
    run.jobs.create(owner_id=run.owner_id, action="score", state="ended")


def score_of(run):
    return json.loads((run.folder / "Example_000_1/_score.json").read_bytes())


def at_the_plans_gate(member, source):
    [run] = store_runs(member, source, 1, status="paused", waiting=True)
    state = json.loads((source / "run.json").read_bytes())
    last = next(place for place, visit in enumerate(state["finished"]) if visit["stage"] == 9)
    (run.folder / "run.json").unlink()
    paused = {"finished": state["finished"][: last + 1], "waiting": True, "status": "paused"}
    write_json(run.folder / "run.json", state | paused)
    return run


def do_real_jobs(site, member, source, run):
    """Have a worker verify a run, analyse a table and check a paper. Returns the ids of the last two."""
    rows = (f"{arm},{random.gauss(10, 2):.2f},{random.gauss(5, 1):.2f}" for arm in ("control", "drug") * 100)
    table = {"table": ("trial.csv", "\n".join(["arm,weight,length", *rows]))}
    paper = {"manuscript": ("paper.md", (source / "deliverables/paper_final.md").read_bytes())}
    with site.launch("worker", "--runs", 1) as worker:
        try:
            member.call("POST", f"/api/runs/{run.pk}/verify")
            analysis = member.call("POST", "/api/analyses", files=table, data={"baseline": "control"})["id"]
            check = member.call("POST", "/api/checks", files=paper | table)["id"]
            member.at_rest(f"/api/runs/{run.pk}")
            for key in (analysis, check):
                assert member.at_rest(f"/api/analyses/{key}")["status"] == "done"
        finally:
            worker.terminate()
    return analysis, check


def kinds_of_page(site, member, source, stored):
    """Map each kind of page to a function that gives an address of that kind. `member` is an admin."""
    owner, (verified, other) = stored[0].owner, stored[:2]
    bench, gate = store_bench_runs(owner), at_the_plans_gate(member, source)
    for number in range(300):
        write_text(owner.knowledge / f"lesson/{number}.md", f"# Lesson\n\n{' '.join(random.choices(WORDS, k=80))}\n")
    analysis, check = do_real_jobs(site, member, source, verified)
    link = urlsplit(member.call("POST", f"/api/runs/{verified.pk}/share")["link"]).path.split("/")[2]
    paper = member.get(f"/runs/{verified.pk}/paper/").text
    numbers, sources = (re.findall(f'href="({kind}/[^"]+)"', paper) for kind in ("from", "source"))
    second_event = len((source / LOG).read_bytes().partition(b"\n")[0]) + 1

    def of(runs, place, page=""):
        return lambda: f"{place}{random.choice(runs).pk}/{page}"

    def panel(links):
        return lambda: f"/runs/{random.choice(stored).pk}/paper/{unescape(random.choice(links))}"

    def changed_board():
        score_again(random.choice(bench))
        return "/bench/board/"

    fixed = {
        "dashboard": "/",
        "new run": "/runs/new/",
        "import": "/runs/import/",
        "knowledge": "/knowledge/",
        "gate": f"/runs/{gate.pk}/gate/",
        "verified paper": f"/runs/{verified.pk}/paper/",
        "shared paper": f"/runs/{link}/paper/",
        "differences, again": f"/runs/{verified.pk}/compare/{other.pk}/",
        "analyse": "/analyze/",
        "check": "/check/",
        "analysis": f"/analyses/{analysis}/",
        "checked paper": f"/analyses/{check}/",
        "sign in": "/login/",
        "sign up": "/signup/",
        "account": "/account/",
        "admin": "/admin/",
        "admin: user": f"/admin/users/{owner.pk}/",
        "admin: runs": "/admin/runs/",
        "admin: invitations": "/admin/invitations/",
        "bench: tasks": "/bench/",
        "bench: runs": "/bench/runs/",
        "bench: export": "/bench/export/",
        "leaderboard": "/bench/board/",
        "team's leaderboard": "/bench/board/?team",
    }
    of_a_run = {name: f"{name}/" for name in ("paper", "files", "versions", "manage", "timeline", "authors", "export")}
    of_a_run |= {name: f"{name}/" for name in ("data", "questions", "fork", "compare", "job")}
    of_a_run |= {"stored run": "", "event": f"events/{second_event}/", "earlier events": f"timeline/{second_event}/"}
    of_a_run |= {"folder": "files/tree/?path=trials", "preview": "files/preview/?path=deliverables/results_table.csv"}
    of_a_run |= {"shared files": "manage/shared/"}
    pages = {name: lambda address=address: address for name, address in fixed.items()}
    pages |= {name: of(stored, "/runs/", page) for name, page in of_a_run.items()}
    pages |= {"search": lambda: f"/?q={random.choice(WORDS)}"}
    pages |= {"number": panel(numbers), "source": panel(sources), "changed leaderboard": changed_board}
    for name, page in {"": "", ", files": "files/", ", folder": "files/tree/", ", preview": "files/preview/"}.items():
        task_file, run_file = ("?path=data/swings.csv", "?path=code/fit.py") if "preview" in page else ("", "")
        pages[f"bench: task{name}"] = lambda page=page + task_file: f"/bench/tasks/{random.choice(TASKS)}/{page}"
        pages[f"bench: run{name}"] = of(bench, "/bench/runs/", page + run_file)
    require_every_route(pages)
    return dict(sorted(pages.items()))


def require_every_route(pages):
    from django.urls import get_resolver, resolve

    included = (each for each in get_resolver().url_patterns if not str(each.pattern))
    routes = {str(page.pattern) for part in included for page in part.url_patterns}
    timed = {resolve(urlsplit(address()).path).route for address in pages.values()}
    assert not (missing := routes - timed - NOT_TIMED), f"Add these routes to kinds_of_page: {sorted(missing)}"
