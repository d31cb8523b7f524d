"""What a `Site` needs for the benchmark: an outside agent that is a shell script, and a scripted judge.

with ModelServer(judge) as server, Site(place, bench_variables(place, server)) as site:
    site.admin().post("/api/bench/runs", json={"task": "Example_000", "agent": "tiny"})
"""

from pathlib import Path

from labwright.core.files import write_json, write_text

JUDGE_KEY = "key-of-the-servers-judge"
POINTS = 62
TINY = """echo 'model: tiny-1'; echo 'Reading the data'; sleep 1
"$BENCH_PYTHON" -c 'from PIL import Image; Image.new("RGB", (320, 120), "teal").save("report/images/fit.png")'
echo 'print(9.81)' > code/fit.py; echo '{"g": 9.81}' > outputs/fit.json
printf '# Findings\\n\\nGravity is 9.81 m/s2.\\n\\n![The fit](images/fit.png)\\n' > report/report.md; echo Finished"""


def judge(request):
    verdict = {"mode": "objective", "reasoning": "A little ahead of the paper.", "score": POINTS}
    return {"findings": []} if '"findings": {' in request.text else verdict


def bench_variables(place, server=None, **entries):
    """The agent `tiny` and any other entries. Without `server`, the site has no judge of its own."""
    file = Path(place, "agents.json")
    write_json(file, {"tiny": {"label": "Tiny", "icon": "T", "cmd": TINY}} | entries)
    judging = server and {"SCORER_MODEL": "judge-a", "SCORER_BASE_URL": server.url, "SCORER_API_KEY": JUDGE_KEY}
    return {"LABWRIGHT_SERVER_AGENTS": str(file)} | (judging or {})


def make_run(place, points=None, files=None, judge="judge-a", **meta):
    """Write the folder of a web user's finished run on Example_000, for `Site.adopt`, and return its workspace."""
    root = Path(place, "Example_000_1")
    fields = {"task_id": "Example_000", "status": "completed", "agent_key": "mine", "agent_name": "Mine"}
    write_json(root / "_meta.json", fields | {"agent_cmd": "mine", "agent_models": [], "format_version": 1} | meta)
    for name, text in ({"report/report.md": "# Findings"} | (files or {})).items():
        write_text(root / name, text)
    if points is not None:
        items = [{"content": "An item.", "score": points, "reasoning": "Level."}]
        write_json(root / "_score.json", {"total_score": points, "items": items, "judge": judge, "format_version": 1})
    return root
