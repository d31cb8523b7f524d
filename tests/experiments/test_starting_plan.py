"""`labwright init DIR`, and the notebooks and R scripts that its plans run. The manual's example runs both too."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.environments import write_files
from support.trials import trials_of

from labwright import BadInput
from labwright.cli.setup import init
from labwright.experiments.plan import load_plan
from labwright.experiments.starting_plan import write_starting_plan


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    cells = [code | {"source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


async def run_its_plan(files, sandbox="auto"):
    write_starting_plan(write_files("source", files))
    plan = load_plan(Path("source/plan.yaml"))
    (trial,) = await trials_of({"command": plan.experiments[0].command}, {"sandbox": sandbox}, packages=plan.packages)
    return trial


def test_the_plan_runs_each_script_but_no_module_test_or_environment():
    files = {"fit: it's #1.py": "import helpers", "helpers.py": "", "test_fit.py": "", "R/fit.R": "", "fit.ipynb": ""}
    write_files("code", files | {"env/pyvenv.cfg": "", "env/bin/tool.py": ""})

    assert CliRunner().invoke(init, ["code"]).exit_code == 0

    assert {item.id: item.command for item in load_plan(Path("code/plan.yaml")).experiments} == {
        "fit": "ipython --colors=nocolor fit.ipynb",
        "fit_it_s_1": """python 'fit: it'"'"'s #1.py'""",
        "fit-3": "Rscript R/fit.R",
    }
    assert not Path("labwright.toml").exists()


def test_a_plan_is_never_overwritten():
    with pytest.raises(BadInput, match="already there"):
        write_starting_plan(write_files("code", {"plan.yaml": "mine"}))
    assert Path("code/plan.yaml").read_text() == "mine"


async def test_a_notebook_reports_its_results_under_landlock():
    cells = notebook("%time x = 6 * 7", """!echo '{{"metrics": {{"x": {x}}}}}' > results.json""")
    assert (await run_its_plan({"study.ipynb": cells}, "landlock")).results.metrics == {"x": 42}


async def test_a_notebook_with_a_failing_cell_fails_though_it_has_written_results():
    cells = notebook("""open("results.json", "w").write('{"metrics": {"x": 1}}')""", "1 / 0", "pass")
    assert (await run_its_plan({"study.ipynb": cells})).status == "failed"


async def test_an_r_script_reports_its_results_under_landlock():
    script = """value <- coef(lm(dist ~ speed, cars))[[2]]
    writeLines(sprintf('{"metrics": {"slope": %.17g}}', value), "results.json")"""
    assert (await run_its_plan({"fit.R": script}, "landlock")).results.metrics == {"slope": pytest.approx(3.932409)}


@pytest.mark.parametrize(("name", "script"), [("a.py", "import json\nvalue = 0.5\n"), ("a.R", "value <- 0.5\n")])
async def test_a_script_that_reports_nothing_is_told_a_line_that_works(name, script):
    line = (await run_its_plan({name: script})).reason.partition("such as: ")[2]
    Path("source/plan.yaml").unlink()

    assert (await run_its_plan({name: script + line})).results.metrics == {"accuracy": 0.5}
