"""The scripted study, when a reviewer has asked for a new baseline and a clearer figure."""

import json
import re

import yaml
from support.study import MAIN, Study, calls, write

REVIEW = """\
Dear editor, the paper is easy to follow.

1. Smith et al. (2019) use Nesterov's method. Please add it as a baseline.
2. Figure 1 is hard to read <script>alert(1)</script>, so draw it again.
3. Say why the bowl is convex.
"""

NESTEROV = MAIN.replace("(x + rng", "(x + 0.8 * velocity + rng")
DRAW = """\
import json, struct, zlib
def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
rows = b"".join(bytes([0, *((x * y) % 256 for x in range(600))]) for y in range(400))
head = chunk(b"IHDR", struct.pack(">IIBBBBB", 600, 400, 8, 0, 0, 0, 0))
body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
open("outputs/a.png", "wb").write(b"\\x89PNG\\r\\n\\x1a\\n" + head + body)
json.dump({"figures": {"clear": {"path": "outputs/a.png", "caption": "Clearer."}}}, open("results.json", "w"))
"""
BASELINE = {
    "id": "extra",
    "command": "python nesterov.py",
    "code": ["nesterov.py"],
    "beside": "main",
    "conditions": {"nesterov": {"momentum": 0.8}},
    "seeds": 4,
    "metrics": {"loss": {"better": "lower"}},
}
FIGURE = {"id": "plots", "command": "python draw.py", "code": ["draw.py"], "needs": ["main", "extra"]}
MEAN = "[[extra.nesterov.loss.mean | .3f]]"


def shown_plan(request):
    return yaml.safe_load(re.findall(r"````yaml\n(.*?)````", request.text, re.DOTALL)[-1])


class Reviser(Study):
    def __init__(self, **replacements):
        super().__init__(**replacements)
        self.requests |= {"split": [], "response": []}

    def __call__(self, request):
        for kind, field in (("split", "parts"), ("response", "responses")):
            if field in request.step.schema.get("properties", {}):
                self.requests[kind].append(request)
                return self.replacements.get(kind, lambda _: None)(request) or getattr(self, kind)(request)
        return super().__call__(request)

    def split(self, request):
        needs = {"Dear": "nothing", "Nesterov": "experiment", "baseline": "experiment", "Figure": "experiment"}
        parts = []
        for number, text in re.findall(r"^R(\d+): (.*)", request.step.prompt, re.MULTILINE):
            if text.startswith("Please"):
                parts[-1]["passages"].append(int(number))
            else:
                need = next((need for word, need in needs.items() if word in text), "text")
                parts.append({"passages": [int(number)], "needs": need, "task": "Do as asked."})
        return {"parts": parts}

    def additions(self, request):
        plan = shown_plan(request)
        plan["experiments"] += [BASELINE, FIGURE]
        files = {"nesterov.py": NESTEROV, "draw.py": DRAW, "plan.yaml": json.dumps(plan)}
        return [write(name, content) for name, content in files.items()]

    def code(self, request):
        return calls(*self.additions(request)) if request.step.turn == 1 else {"account": "Added."}

    def paper(self, request):
        if request.step.turn > 1:
            return {"answer": "Done."}
        edits = [{"old": "Our data are synthetic.", "new": "Our data are synthetic. The bowl is convex by design."}]
        if "tbl:extra.summary" in request.step.prompt:
            new = f"Nesterov's method ends at {MEAN}.\n\n![Clearer.](fig:plots.clear)\n\n![Summary.]"
            edits += [{"old": "![Summary.]", "new": new}]
        return calls(("edit_paper", {"edits": edits}))

    def response(self, request):
        text = request.step.prompt
        answers = [(["P1"], "The abstract now says why.")]
        if "trials:extra" in text:
            answers[:0] = [(["trials:extra", "P2"], f"It ends at {MEAN}."), (["fig:plots.clear"], "Drawn again.")]
        return {
            "responses": [
                {"point": number, "outcome": "met", "changes": changes, "reply": reply}
                for number, (changes, reply) in enumerate(answers, start=1)
            ]
        }
