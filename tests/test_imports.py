"""The shape of the import graph. The layers and the one door are contracts in pyproject.toml."""

import subprocess
import sys
import tarfile
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from labwright import api


def test_no_modules_import_each_other_even_lazily():
    graph = grimp.build_graph("labwright", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the modules


def test_every_name_of_the_door_can_be_loaded():
    assert [name for name in api._origins() if not hasattr(api, name)] == []


def test_help_loads_nothing_of_the_pipeline():
    code = (
        "import sys; from labwright.cli import labwright; labwright(['--help'], standalone_mode=False);"
        "sys.exit('labwright.pipeline' in sys.modules or 'pydantic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0


def test_an_experiment_loads_no_library_for_literature_papers_or_models():
    code = (
        "import sys, labwright.pipeline.start, labwright.pipeline.runner, labwright.pipeline.stages.standalone;"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    unused = "pypdfium2 typst pybtex rispy pylatexenc rapidfuzz anyascii python_calamine httpx2 openai anthropic django"
    assert set(unused.split()).isdisjoint(loaded)


SLOW = "scipy.stats scipy.optimize statsmodels matplotlib numpy.f2py.f2py2e httpx2 pypdfium2 labwright.llm django"
STAGE_CODE = "labwright.pipeline.run labwright.experiments.runner markdown_it"
UNUSED = {
    "status finished": f"{STAGE_CODE} numpy yaml jinja2 asyncio rich",
    "analyze results.csv --baseline a": f"{STAGE_CODE} labwright.sandbox labwright.core.settings jinja2 asyncio",
    "check paper.md --results results.csv": "labwright.pipeline.history labwright.sandbox jinja2",
    "check references.bib --offline": "pandas scipy",
    "verify finished": f"{STAGE_CODE} labwright.sandbox labwright.evidence.results_table",
    "export finished --venue nowhere": f"{STAGE_CODE} numpy",
}


@pytest.mark.slow
@pytest.mark.parametrize("command", UNUSED)
def test_a_command_loads_only_what_it_uses(command, tmp_path):
    with tarfile.open(Path(__file__).parent / "data/released/240b451.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(tmp_path, [member for member in archive if member.name.startswith("finished/")])
    (tmp_path / "results.csv").write_text("condition,seed,loss\na,1,1.1\na,2,1.3\nb,1,2.2\nb,2,2.5\n")
    (tmp_path / "paper.md").write_text("The loss of b is 2.35.")
    (tmp_path / "references.bib").write_text("@book{a, title={Rolling}, author={A. Example}, year=2011, publisher={P}}")
    code = "import atexit, sys, labwright.cli; atexit.register(lambda: print(*sys.modules)); labwright.cli.main()"

    done = subprocess.run(
        [sys.executable, "-c", code, *command.split()], cwd=tmp_path, capture_output=True, text=True, check=False
    )

    assert done.returncode == 0 or "There is no venue" in done.stderr, done.stderr
    allowed = {"httpx2", "pypdfium2"} if "references" in command else set()
    assert set(f"{SLOW} {UNUSED[command]}".split()) & set(done.stdout.split()) <= allowed
