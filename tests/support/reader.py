"""A reader who types the manual's examples at a terminal, and the scripted model that studies the tutorial's plants."""

import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path

import pexpect
from support.doctor import able
from support.manual import DOCS, read_page
from support.model_server import KEY, ModelServer
from support.speed import slow
from support.study import Study, calls
from support.terminal import MENU, exit_code
from support.website import Site

PREPARE = """\
import json, shutil
shutil.copy("data/plants.csv", "outputs/rows.csv")
json.dump({"tables": {"rows": {"path": "outputs/rows.csv"}}}, open("results.json", "w"))
"""
TEST = {"kind": "regression", "experiment": "main", "table": "rows", "family": "linear", "outcome": "height_cm"}
TEST |= {"term": "soil", "reference": "plain", "covariates": ["start_cm"], "unit": "plant", "expect": "higher"}
RESULTS = """\
Compost adds [[h1.estimate | .2f]] cm, so h1 is [[h1.verdict]] (@fig:h1.forest).

![The effect.](fig:h1.forest)"""
REASON = "Taller seedlings stay taller."
WITHOUT_PLANT_8 = "awk -F, '$2 == \"compost\" && $1 != 8 {sum += $4; n++} END {print sum / n}' data/plants.csv"

# As in one long session at a shell, a block has the variables and the folder that the last one left.
SHELL = """\
set -aEo pipefail
[ ! -f "$0" ] || {{ . "$0"; cd "$PWD"; }}
trap 'export -p > "$0"' EXIT
trap 'code=$?; [ $code = {allowed} ] || exit $code' ERR
{block}
exit 0
"""


class Gardener(Study):
    """It is the researcher, every reader, the doctor's patient and the benchmark's judge."""

    def __call__(self, request):
        fields = request.step.schema.get("properties", {})
        if request.step.title in (None, "Words"):
            return able(request)
        if "assessment" in fields:
            return {"assessment": "It names no number.", "score": 10}
        if "kept" in fields:
            return {"kept": [], "excluded": [{"reason": "It is not about plants.", "keys": ["lee"]}]}
        if "parts" in fields:
            return {"parts": [{"passages": [1], "needs": "text", "task": "Give the reason."}]}
        if "responses" in fields:
            return {"responses": [{"point": 1, "outcome": "met", "changes": ["P1"], "reply": "It now says why."}]}
        return super().__call__(request)

    def brief(self, request):
        return super().brief(request, kind="data_analysis", goal="Find what compost does to the plants.")

    def design(self, request):
        plan = {"question": "Does compost help?", "experiments": [{"id": "main", "command": "python main.py"}]}
        plan["hypotheses"] = [{"id": "h1", "statement": "Compost makes the plants taller.", "test": TEST}]
        data = {"name": "plants", "origin": "given", "description": "One row for each plant."}
        return super().design(request) | {"plan": plan, "data_sets": [data]}

    def code(self, request):
        return super().code(request, PREPARE)

    def results(self, request):
        return RESULTS

    def paper(self, request):
        if request.step.turn > 1:
            return super().paper(request)
        if "Give the reason." in request.step.prompt:
            return calls(("edit_paper", {"edits": [{"old": "are synthetic.", "new": f"are synthetic. {REASON}"}]}))
        [(tool, written)] = super().paper(request).calls
        filler = re.search(r"The walker.*?\. ", written["text"])[0]
        return calls((tool, {"text": written["text"].replace(filler * 22, filler * 13)}))  # it fits a brief too

    def answer(self, request):
        if request.step.turn == 1:
            return calls(("shell", {"command": WITHOUT_PLANT_8}))
        return {"answer": f"The others in compost reach {request.step.results[0].split()[-1]} cm."}


@slow
class Reader(ExitStack):
    """Works in one empty folder, with a provider's key and a home of their own. No block is run twice."""

    def __init__(self, place):
        super().__init__()
        self.place, self.folder, self.model, self.site = place, place / "work", Gardener(), None
        self.server = self.enter_context(ModelServer(self.model))
        self._printed = {}
        self.folder.mkdir()
        (home := place / "home").mkdir()
        (built := Path(os.environ["LABWRIGHT_HOME"], "environments")).mkdir(parents=True, exist_ok=True)
        (home / "environments").symlink_to(built)  # they are shared with the other tests
        self.provider = {name: value for name, value in self.server.variables.items() if "ANTHROPIC" in name}
        self.variables = os.environ | self.provider | {"TERM": "dumb", "LABWRIGHT_HOME": str(home)}
        self.variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        del self.variables["LABWRIGHT_KNOWLEDGE"], self.variables["LABWRIGHT_CHECK_MODEL"]

    def follow(self, address, quits=False, meanwhile=None):
        """Run a page's blocks to its end, or to the end of `PAGE#SECTION`. Return what that section printed.

        The reader approves at each gate, or else `quits` there. `meanwhile` is what they do by hand before a line
        that ends in `# once you have ...`.
        """
        name, _, section = address.partition("#")
        blocks = [block for block in read_page(DOCS / name).blocks if block.is_run]
        wanted = [block for block in blocks if section in ("", block.section)]
        assert wanted, f"{address} has no example."
        for block in blocks[: blocks.index(wanted[-1]) + 1]:
            if (name, block) not in self._printed:
                self._printed[name, block] = None
                self._printed[name, block] = self._run(block, quits, meanwhile)
            assert self._printed[name, block] is not None, f"The example under {name}#{block.section} failed."
        return "".join(self._printed[name, block] for block in wanted)

    def _run(self, block, quits, meanwhile):
        if block.language == "python":
            return self._at_a_terminal(sys.executable, "-c", block.text)
        if block.text.strip() == "labwright serve":
            return self._serve()
        text = block.text
        if "127.0.0.1:8000" in text:  # the reader's server is on a free port, and that one could be anyone's
            text = text.replace("http://127.0.0.1:8000", self.site.url)
        printed = ""
        for number, part in enumerate(re.split(r"(?m)^(?=.*# once you have)", text)):
            if number and meanwhile:
                meanwhile()
            script = SHELL.format(block=part, allowed=3 if quits else 0)
            printed += self._at_a_terminal("bash", "-c", script, str(self.place / "shell"), key="q" if quits else "a")
        return printed

    def _at_a_terminal(self, program, *arguments, key="a"):
        options = {"encoding": "utf-8", "timeout": 900, "dimensions": (50, 200)}
        screen, printed = pexpect.spawn(program, list(arguments), cwd=self.folder, env=self.variables, **options), ""
        while screen.expect([pexpect.EOF, MENU]):
            printed += f"{screen.before}\n"
            screen.sendline(key)
        printed = (printed + screen.before).replace("\r\n", "\n")
        assert exit_code(screen) == 0, f"{arguments[1]}\n{printed}"
        return printed

    def _serve(self):
        """Open the link that the server prints, save a key, and make a token."""
        self.site = self.enter_context(Site(self.place / "server", self.provider))
        self.site.admin().call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
        self.variables["TOKEN"] = self.site.admin().call("POST", "/api/account/tokens", json={"name": "curl"})["token"]
        return self.site.printed()
