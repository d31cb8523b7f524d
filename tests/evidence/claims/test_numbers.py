"""`labwright check`, on the studies in tests/data/claims."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.model_server import ModelServer

from labwright.cli.check import check
from labwright.core.errors import BadInput, RunFailed
from labwright.core.run_folder import RunFolder

DATA = Path(__file__).parents[2] / "data" / "claims"
CASES = json.loads((DATA / "cases.json").read_text(encoding="utf-8"))

LATEX = r"""\documentclass{article}
\newcommand{\ours}{biochar}
\begin{document}
\section{Results}\label{sec:1}
% Biochar yielded 9.99 t/ha.
As Table~\ref{tab:1} shows, \ours{} had a germination
rate of $90.3\%$~\cite{lee2015}, against
$75.5\%$ for no\_till.
\begin{equation}
  \text{biochar yield} = 7.123
\end{equation}
\begin{table}
\caption{Mean $\pm$ SD over 6 seeds.}
\begin{tabular}{l*{2}{c}p{2.5cm}}
\toprule
 & \multicolumn{2}{c}{Nitrogen uptake} & Yield \\
\cmidrule(lr){2-3}
Treatment & Mean & SD & \\
\midrule
No-till & 121.7 & 5.8 & $6.04 \pm 0.31$ \\[2pt]
\ours & \textbf{128.7} & 5.8 & $7.30_{\pm 0.19}$ \\
\bottomrule
\end{tabular}
\end{table}
\end{document}
"""


def run(text, *options, name="my paper.md", results=DATA / "results.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return CliRunner().invoke(check, [name, "--results", str(results), *options], catch_exceptions=False)


def report(*arguments, **options):
    result = run(*arguments, "--json", **options)
    found = json.loads(result.stdout)
    assert result.exit_code == (1 if found["findings"] else 0 if found["claims"] else 2)
    return found


def lines(items):
    return [item["line"] for item in items]


@pytest.mark.parametrize("case", [case for case in CASES if case.get("digits", True)], ids=lambda case: case["kind"])
def test_a_fault_in_digits_is_found_and_an_honest_sentence_passes(case):
    found = report(case["text"], name="paper.tex" if "\\begin" in case["text"] else "paper.md")

    assert bool(found["findings"]) == case["faulty"]


def test_the_outside_set_meets_its_targets(shared):
    cases = json.loads((shared / "claims/cases.json").read_text(encoding="utf-8"))
    cases = [case for case in cases if not case["faulty"] or re.search(r"\s\[?\d", case["text"])]
    flagged = [case for case in cases if report(case["text"], results=shared / "claims/results.csv")["findings"]]

    assert sum(case["faulty"] for case in flagged) >= 0.9 * sum(case["faulty"] for case in cases)
    assert sum(not case["faulty"] for case in flagged) <= 1


def test_a_latex_paper_on_a_grid_meets_the_targets():
    paper = (DATA / "locks/paper.tex").read_text(encoding="utf-8")
    faulty = {line for line, text in enumerate(paper.split("\n"), 1) if text.endswith("% faulty")}

    found = report(paper, "--by", "threads", name="paper.tex", results=DATA / "locks/results.csv")

    assert set(lines(found["findings"])) <= faulty
    assert len(set(lines(found["findings"]))) >= 0.9 * len(faulty)


@pytest.mark.parametrize(
    ("text", "faulty"),
    [
        ("Heap cuts the time 4.0-fold compared with bubble.", False),
        ("Heap cuts the time 3.1-fold compared with bubble.", True),
        ("The time of bubble varies little (SD = 2.83).", False),
        ("The time of bubble varies little (SD = 1.14).", True),
        ("Table 1: mean (SD).\n\n| Sort | Time |\n|-|-|\n| Bubble | 40 (3) |", False),
        ("Table 1: mean (SD).\n\n| Sort | Time |\n|-|-|\n| Bubble | 40 (7) |", True),
        ("| Sort | Room (°C) | Time |\n|-|-|-|\n| Bubble | 36.5 | 40 |", False),
    ],
)
def test_ratios_spreads_and_columns_are_read_as_people_write_them(text, faulty):
    table = Path("sorts.csv")
    table.write_text("condition,time_s\nbubble,38\nbubble,42\nheap,9\nheap,11\n", "utf-8")

    assert bool(report(text, results=table)["findings"]) == faulty


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_finding_has_the_line_of_its_number(encoding):
    paper = (
        "# 3.1 Results\n\n<!-- Biochar yielded\n9.99 t/ha. -->\n```\nbiochar yield 9.99\n```\n"
        "No-till yielded 6.04 ± 0.31 t/ha. Under biochar the\nmean yield was\n7.77 t/ha.\n\n"
        "## References\n\n1. Biochar yield of 8.88 t/ha.\n"
    )

    [finding] = report(paper.replace("\n", "\r\n").encode(encoding))["findings"]

    assert finding["line"] == 10
    assert "7.77" in finding["message"]
    assert "7.297" in finding["message"]


def test_latex_prose_and_tables_keep_their_lines():
    assert lines(report(LATEX, name="paper.tex")["findings"]) == [8, 21]


@pytest.mark.parametrize(
    "sentence",
    [
        "Biochar beat no-till.",
        "Biochar was applied at 12 t/ha.",
        "Lee et al. found a biochar yield of 8.12 t/ha.",
        "Biochar and no-till differed in yield (Wilcoxon test, p = 0.031).",
        "A biochar yield of 8.12 t/ha was reported before [4].",
        "The yield under biochar had a coefficient of variation of 2.61%.",
        "The new method reached 93.7%.",
        pytest.param("Biochar yields were " + "1.5, " * 400, id="endless"),
    ],
)
def test_what_cannot_be_decided_is_said_to_be_unchecked(sentence):
    found = report(sentence)

    assert (found["findings"], lines(found["unchecked"])) == ([], [1])


def test_grid_cells_are_kept_apart():
    rows = [("north", 0, 1.0), ("north", 1, 1.2), ("south", 0, 3.0), ("south", 1, 3.2)]
    table = Path("grid.csv")
    table.write_text("condition,site,seed,loss\n" + "".join(f"sgd,{a},{b},{c}\n" for a, b, c in rows), "utf-8")
    paper = "The loss of SGD was 1.10 in the north.\nThe loss of SGD was 1.10 in the south.\nThe loss of SGD was 2.40."

    assert lines(report(paper, "--by", "site", results=table)["findings"]) == [2, 3]
    with pytest.raises(BadInput, match="--by"):
        run(paper, results=table)


def test_plain_output_names_the_line_and_holds_no_control_characters():
    output = run("Biochar \x1b[2J yielded 7.77 t/ha.").stdout

    assert output.startswith("my paper.md:1: ")
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("text", "name", "options", "words"),
    [("", "a.md", [], "no text"), ("A.", "a.odt", [], "not read"), ("A.", "a.md", ["--out", "x"], "--model")],
)
def test_bad_input_is_named(text, name, options, words):
    with pytest.raises(BadInput, match=words):
        run(text, *options, name=name)


def test_the_environment_does_not_turn_a_model_on(monkeypatch):
    with ModelServer(lambda request: "No.") as server:
        monkeypatch.setenv("LABWRIGHT_MODEL", "any")
        monkeypatch.setenv("LABWRIGHT_MODEL_URL", server.url)

        assert lines(report("Biochar yielded 7.77 t/ha.")["findings"]) == [1]
        assert server.requests == []


def test_a_model_transcribes_without_the_values_and_code_decides():
    paper = "Biochar took up most nitrogen.\nNo-till took up significantly more than tilling.\nA third.\nSix blocks."
    uptake = "nitrogen_uptake_kg_ha"
    claims = [
        f"1: biochar.{uptake}.mean > cover_crop.{uptake}.mean",
        # Only the paired test bears this out.
        f"2: no_till.{uptake}.vs.conventional_till.p < 0.05",
        "4: total.seeds == 6",
    ]
    with ModelServer(lambda request: {"claims": claims, "unsure": [3], "last": 4}) as server:
        found = report(paper, "--model", "any", "--model-url", server.url, "--out", "record")

    [request] = server.requests
    assert "147" not in request.text
    assert (lines(found["findings"]), lines(found["unchecked"]), found["claims"]) == ([1], [3], 3)
    state = RunFolder.open(Path("record")).state
    assert (state.kind, state.status, state.spend.model_calls) == ("check", "done", 1)


def test_a_model_that_gives_no_transcript_fails_the_check():
    with ModelServer(lambda request: "Looks fine to me.") as server, pytest.raises(RunFailed):
        run("Biochar won.", "--model", "any", "--model-url", server.url, "--out", "record")

    assert RunFolder.open(Path("record")).status() == "failed"


@pytest.mark.parametrize(
    ("sentence", "findings"),
    [
        ("Tumour weight in the Drug 30 mg/kg group was 340 mg.", 0),
        ("Tumour weight in the Drug 30 mg/kg group was 9999 mg.", 1),
        ("At 30 mg/kg, tumour weight was 340 mg.", 0),
        ("At 30 mg/kg, tumour weight was 750 mg.", 1),
    ],
)
def test_a_value_is_held_to_the_group_or_dose_that_its_sentence_names(sentence, findings):
    groups = {"Vehicle": 970, "Drug 10 mg/kg": 750, "Drug 30 mg/kg": 340}
    rows = [f"{group},{mean + step}" for group, mean in groups.items() for step in (-20, 0, 20)]
    Path("weights.csv").write_text("\n".join(["condition,Tumour weight (mg)", *rows]))
    report = json.loads(run(sentence, "--json", results="weights.csv").stdout)
    assert (len(report["findings"]), report["claims"]) == (findings, 1)


def test_a_column_headed_no_dropout_is_held_to_a_dropout_of_zero():
    rows = [f"sgd,{rate},{seed},{mean + seed / 5}" for rate, mean in ((0.0, 95), (0.3, 91)) for seed in range(3)]
    rows += [row.replace("sgd", "adam") for row in rows]
    Path("runs.csv").write_text("\n".join(["condition,dropout,seed,accuracy", *rows]))
    table = "| Method | No dropout |\n|---|---|\n| SGD | 95.2 |\n| Adam | 91.2 |\n"
    [finding] = json.loads(run(table, "--json", "--by", "dropout", results="runs.csv").stdout)["findings"]
    assert "91.2 is no statistic" in finding["message"]
