"""The shape of the import graph. The layers and the one door are contracts in pyproject.toml."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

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
