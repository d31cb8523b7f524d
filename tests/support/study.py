"""A scripted model that carries a small study through every stage. Tests replace the parts that they are about."""

import re
from collections import Counter, defaultdict

import typst
from support.model_server import ModelServer, Reply
from support.speed import slow

import labwright

QUESTION = "Does momentum lower the final loss?"

MAIN = """\
import json, random
trial = json.load(open("trial.json"))
rng = random.Random(trial["seed"])
x, velocity = 10.0, 0.0
for _ in range(40):
    velocity = trial["params"]["momentum"] * velocity - 0.01 * (x + rng.gauss(0, 0.5))
    x += velocity
json.dump({"metrics": {"loss": x * x / 2}}, open("results.json", "w"))
"""

QUOTE = "the heavy ball needed 37 percent fewer steps than plain descent"
CITING = "Earlier work found that momentum saves steps [@ball]."
BALL = {"key": "ball", "title": "Rolling downhill", "authors": ["A. Example"], "year": 2011}
SAVING = {"source": "ball", "kind": "value", "point": "It helps.", "quote": QUOTE, "name": "saving", "value": 37}

# Each conversation is known by the title of its reply format.
KINDS = {
    "FirstLook": "brief",
    "BriefWithPapers": "brief",
    "Subtopics": "subtopics",
    "Searches": "searches",
    "Screening": "shortlist",
    "TopicReview": "reading",
    "Synthesis": "synthesis",
    "Argument": "argument",
    "Theory": "theory",
    "Approach": "design",
    "ApproachWithTests": "design",
    "Design": "design",
    "Handover": "code",
    "Verdict": "referee",
    "Course": "decision",
    "Outline": "outline",
    "Answer": "paper",
    "Review": "review",
    "Lessons": "lessons",
    "Supports": "citations",
    "StudyAnswer": "answer",
}
NO_CLAIMS = {"claims": [], "unsure": [], "last": 9999}


def kind_of(step):
    fields = step.schema.get("properties", {})
    return "claims" if "unsure" in fields else "audit" if list(fields) == ["findings"] else KINDS[step.title]


def plan(name="main", hypothesis="h1", expect="lower", script="main.py", **experiment):
    test = {"kind": "compare", "experiment": name, "metric": "loss", "treatment": "heavy_ball", "baseline": "sgd"}
    conditions = {"sgd": {"momentum": 0}, "heavy_ball": {"momentum": 0.8}}
    main = {"id": name, "command": f"python {script}", "conditions": conditions, "seeds": 4}
    return {
        "question": QUESTION,
        "experiments": [main | {"metrics": {"loss": {"better": "lower"}}} | experiment],
        "hypotheses": [
            {"id": hypothesis, "statement": "Momentum changes the loss.", "test": test | {"expect": expect}}
        ],
    }


def paper(results, cite=False):
    body = "The walker takes small noisy steps towards the bottom of a bowl, and we note where it ends. " * 22
    sections = [f"## {name}\n\n{body}" for name in ("Introduction", "Methods", "Discussion", "Limitations")]
    sections[0] += f"\n\n{CITING}" if cite else ""
    return "\n\n".join(
        ["# Momentum in a bowl", "## Abstract", "Our data are synthetic.", *sections, "## Results", results]
    )


def write_pdf(path):
    source = f"= Rolling downhill\nA. Example, 2011\n\nIn our runs {QUOTE}, at the same step size."
    path.write_bytes(typst.compile(source.encode()))
    return path


def has_ball(request):
    """Whether the paper of `write_pdf` is a source: the researcher was told of it, or read it."""
    return "[@ball] Rolling" in request.text or ("- ball (" in request.text and "BriefWithPapers" in request.text)


def calls(*pairs):
    return Reply(calls=list(pairs))


def point(text, major=True, needs="code", for_readers="The walk is too short."):
    """One of the referee's."""
    return {"text": text, "major": major, "needs": needs, "for_readers": for_readers}


def verdict(*points, **more):
    return {"summary": "Not yet." if points or more else "Sound.", "points": list(points), **more}


def write(path, content):
    return ("write_file", {"path": path, "content": content})


def run_study(study, out, question=QUESTION, **options):
    """Run a scripted study through the Python API, or resume it if its folder is there."""
    with ModelServer(study) as server:
        model = {"model": "scripted", "model_url": server.url}
        if out.exists():
            return labwright.resume(out, **model | options)
        return labwright.run(question, offline=True, out=out, **model | options)


@slow
class Study:
    """A method gets the whole `request`, and in `request.step` the conversation that it is to answer."""

    def __init__(self, **replacements):
        self.replacements = replacements
        self.started = Counter()
        self.requests = defaultdict(list)

    def __call__(self, request):
        if request.step.title == "Words":  # a run's check of a new model, which is on in the benchmarks
            return {"words": request.results[0]} if request.results else Reply(calls=[("look_up", {})])
        kind = kind_of(request.step)
        self.started[kind] += request.step.turn == 1
        self.requests[kind].append(request)
        reply = self.replacements.get(kind, getattr(self, kind))
        reply = reply(request) if callable(reply) else reply
        return getattr(self, kind)(request) if reply is None else reply

    def brief(self, request, kind="experiment", **changes):
        requirements = [{"id": "r1", "text": "Compare the losses."}]
        brief = {"goal": QUESTION, "kind": kind, "data_audit": "As described.", "requirements": requirements}
        if request.step.title == "BriefWithPapers":
            has_ball = "- ball (" in request.step.prompt
            brief |= {"papers": [dict(BALL)] if has_ball else [], "evidence": [dict(SAVING)] if has_ball else []}
        return brief | changes

    def answer(self, request):
        return {"answer": "It is [[h1.estimate | .3f]], and <b>7.25</b> without the first seed."}

    def subtopics(self, request):
        return {"subtopics": [{"title": title, "question": "What is known?"} for title in ("Momentum", "Noise")]}

    def searches(self, request):
        return {"queries": [["heavy ball"], ["step size"]]}

    def shortlist(self, request):
        return {"decisions": [{"source": dict(BALL), "keep": True, "reason": "It is about momentum."}]}

    def reading(self, request):
        return {"review": "Momentum helps [@ball].", "evidence": [dict(SAVING)]}

    def synthesis(self, request):
        return {"known": "Momentum helps [@ball].", "gaps": ["Noise."]}

    def argument(self, request):
        return {"argument": "Compare them on shared seeds."}

    def novelty(self, request):
        return [{"verdict": "related", "source": "ball", "quote": QUOTE}] if has_ball(request) else []

    def theory(self, request):
        theory = {"hypotheses": ["Momentum lowers the loss."], "theory": "A noisy quadratic."}
        return theory | {"novelty": self.novelty(request)}

    def design(self, request, **changes):
        data = {"name": "bowl", "origin": "synthetic", "description": "A noisy quadratic.", "reason": "A toy problem."}
        if request.step.title == "Design":
            return {"plan": plan(**changes), "rationale": "One grid.", "data_sets": [data]}
        approach = {"approach": "A noisy quadratic, on one grid.", "data_sets": [data]}
        tests = {"plan": plan(**changes), "novelty": self.novelty(request)}
        return approach | (tests if request.step.title == "ApproachWithTests" else {})

    def code(self, request, source=MAIN, name="main.py", outcome="wrong"):
        if request.step.turn == 1:
            return calls(write(name, source), ("run_pilot", {}))
        points = re.findall(r"^(\d+)\. \((?:Audit|Major|Minor)", request.step.prompt, re.MULTILINE)
        return {"account": "It descends.", "fates": [{"point": n, "outcome": outcome, "how": "So."} for n in points]}

    def referee(self, request):
        return verdict()

    def audit(self, request):
        return {"findings": []}

    def decision(self, request, action="proceed"):
        diagnostics = [{"explanation": "The sign may be the other.", "experiment": "Test the reverse."}]
        return {"action": action, "reason": "Draw it again.", "diagnostics": diagnostics}

    def outline(self, request):
        return {"outline": "The finding first."}

    def results(self, request):
        verdicts = dict.fromkeys(re.findall(r"^- (h\d) \(round", request.text, re.MULTILINE))
        return "\n\n".join(
            [
                "The mean loss is [[main.sgd.loss.mean | .3f]] without momentum, and "
                "[[main.heavy_ball.loss.mean | .3f]] with it (@fig:main.loss, @tbl:main.summary).",
                *(f"Hypothesis {name} is [[{name}.verdict]]." for name in verdicts),
                "$$L = x^2 / 2$$",
                "![Final loss.](fig:main.loss)",
                "![Summary.](tbl:main.summary)",
            ]
        )

    def paper(self, request, more="", results=None):
        if request.step.turn > 1:
            return {"answer": "Done.", "requirements": [{"requirement": "r1", "met_by": ["Results"]}]}
        data = "".join(f"We use the data [@{key}]. " for key in re.findall(r"- Cite .* as \[@(\w+)\]", request.text))
        text = paper(f"{results or self.results(request)}\n\n{data}\n\n{more}", cite=has_ball(request))
        return calls(("write_paper", {"text": text}))

    def review(self, request):
        return {"summary": "Sound.", "points": []}

    def claims(self, request):
        return NO_CLAIMS

    def lessons(self, request):
        return {"findings": ["Momentum helps."], "lessons": ["Share the seeds."]}

    def citations(self, request):
        numbers = re.findall(r"^(\d+)\. \(ball\)", request.text, re.MULTILINE)
        return {"citations": [{"number": int(n), "supported": True, "quote": QUOTE} for n in numbers]}
