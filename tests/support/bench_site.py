"""What a `Site` needs for the benchmark: an outside agent that is a shell script, and a scripted judge.

with ModelServer(judge) as server, Site(place, bench_variables(place, server)) as site:
    site.admin().post("/api/bench/runs", json={"task": "Example_000", "agent": "tiny"})
"""

from pathlib import Path

from labwright.core.files import write_json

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
