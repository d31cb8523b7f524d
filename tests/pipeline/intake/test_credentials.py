"""Made-up secrets in the inputs, and the provider's key, reach nothing that a run sends, keeps or shares."""

import io
import json
import zipfile

import pytest
from support.command import labwright
from support.model_server import KEY, ModelServer
from support.study import MAIN, QUESTION, Study, calls

from labwright.pipeline.start import new_research
from labwright.web.viewer.archive import _zipped

CANARY = "Canary4711"
FILES = {
    "code/main.py": f'HUB = "hf_{CANARY * 4}"\nPROVIDER = "{KEY}"\n{MAIN}',
    "code/.env.local": f"ANTHROPIC_API_KEY={KEY}\nOTHER={CANARY}\n",
    "code/.aws/credentials": f"[default]\naws_secret_access_key = {CANARY}\n",
    "code/.gitignore": "private.txt\n",
    "code/private.txt": CANARY,
    "data/kaggle.json": json.dumps({"key": CANARY}),
    "data/id_rsa": CANARY,
    "data/download.sh": f"curl -H 'Authorization: token ghp_{CANARY * 4}' localhost\n",
    "data/doses.csv": "dose\n1\n",
}
READ_EVERYTHING = calls(("shell", {"command": "find -L . -type f -exec cat {} +; env"}))


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.xdist_group("secrets")
def test_no_secret_reaches_a_prompt_a_log_the_run_folder_an_export_or_a_shared_zip(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    study = Study(
        brief=lambda request: READ_EVERYTHING if request.step.turn == 1 else None,
        code=lambda request: calls(("run_pilot", {})) if request.step.turn == 1 else None,
    )
    with ModelServer(study) as server:
        result = labwright(
            *("run", QUESTION, "--code", "code", "--data", "data", "--model", "anthropic:claude-opus-5-5"),
            *("--offline", "--auto-approve", "--venue", "article", "--out", "run"),
            variables=server.variables,
        )
    assert result.returncode == 0, result.stderr

    run = tmp_path / "run"
    places = {str(path): path.read_bytes() for path in run.rglob("*") if path.is_file()}
    exports = [unpacked(content) for name, content in places.items() if name.endswith(".zip")]
    for number, archive in enumerate([*exports, unpacked(b"".join(_zipped(run, "shared", lambda _: True)))]):
        places |= {f"zip {number}: {name}": content for name, content in archive.items()}
    places |= {f"request {n}": json.dumps(request.body).encode() for n, request in enumerate(server.requests)}
    places["terminal"] = (result.stdout + result.stderr).encode()
    assert [name for name, content in places.items() if CANARY.encode() in content or KEY.encode() in content] == []
    # Each way out was really open.
    assert exports
    assert KEY in str(server.requests[0].headers)
    assert "Authorization: token REDACTED" in study.requests["brief"][1].text
    assert "REDACTED" in (run / "deliverables/code/main.py").read_text()
    assert [name for name in (".env.local", ".aws", "private.txt", "kaggle.json") if name not in result.stderr] == []


def test_a_secret_in_the_question_the_advice_or_a_skill_is_masked(tmp_path):
    token, skill = f"ghp_{CANARY * 4}", tmp_path / "fetching"
    skill.mkdir()
    (skill / "SKILL.md").write_text(f"---\nname: fetching\n---\nLog in with {token} first.\n")
    (skill / "fetch.py").write_text(f'password = "{CANARY}"\n')

    root = new_research(
        f"{token} opens it. {QUESTION}", guide={9: f"Use {token}."}, skills=[str(skill)], model="relay"
    ).root

    kept = {path.name: path.read_text() for path in root.rglob("*") if path.is_file()}
    assert CANARY.lower() not in f"{root.name} {kept}".lower()
    assert all("REDACTED" in kept[name] for name in ("run.json", "SKILL.md", "fetch.py"))
    assert "the question" in kept["left_out.json"]
