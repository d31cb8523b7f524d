"""A scripted study that estimates from given data, and tests nothing."""

from support.study import Study, calls, paper

ANALYSIS = """\
import json
depths = [float(line) for line in open("data/depths.csv").read().split()[1:]]
tables = {}
for place, depth in enumerate(depths):
    open(f"outputs/{place}.csv", "w").write(f"Bowl,Depth (cm)\\nsounded,{depth}\\n")
    tables[f"bowl{place}"] = {"path": f"outputs/{place}.csv", "caption": "One bowl."}
json.dump({"metrics": {"depth": sum(depths) / len(depths)}, "tables": tables}, open("results.json", "w"))
"""
RESULTS = "The mean depth is [[analysis.depth | .1f]]."
CITED = "We use the soundings [@data]."


def write_depths(folder):
    (path := folder / "depths.csv").write_text("depth\n" + "".join(f"{n}.5\n" for n in range(9)))
    return path


def tables(count):
    return "".join(f"\n\nSee @tbl:analysis.bowl{n}.\n\n![One bowl.](tbl:analysis.bowl{n})" for n in range(count))


class Estimating(Study):
    source = ANALYSIS

    def brief(self, request):
        return super().brief(request, kind="data_analysis", tests_a_hypothesis=False)

    def design(self, request):
        return {
            "approach": "Take the mean.",
            "data_sets": [{"name": "depths", "origin": "given", "description": "Soundings."}],
        }

    def code(self, request):
        return super().code(request, self.source, "analysis.py")

    def paper(self, request):
        if request.step.turn > 1:
            return super().paper(request)
        return calls(("write_paper", {"text": paper(f"{RESULTS} {CITED}")}))
