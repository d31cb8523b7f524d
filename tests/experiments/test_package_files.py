"""The packages that a folder of code lists."""

from pathlib import Path

import pytest
from support.environments import REPORT, pins_of, record_of, run_experiment, write_files

import labwright
from labwright import BadInput, LabwrightError
from labwright.experiments.frozen_code import code_files
from labwright.experiments.package_files import read_package_files

PROJECT = '[project]\nname = "mine"\nversion = "0.1"\ndependencies = ["six"]\n'
SIX = "sha256:8abb2f1d86890a2dfb989f9a77cfcfd3e47c2a354b01111771326f8aa26e0254"
LOCK = f"""\
version = 1
requires-python = ">=3.11"
[[package]]
name = "mine"
version = "0.1"
source = {{ editable = "." }}
dependencies = [{{ name = "six" }}]
[[package]]
name = "six"
version = "1.16.0"
source = {{ registry = "https://pypi.org/simple" }}
wheels = [{{ url = "https://files.pythonhosted.org/six-1.16.0-py2.py3-none-any.whl", hash = "{SIX}" }}]
"""


async def read(files, chosen=()):
    return await read_package_files(code_files(write_files("code", files)), chosen)


@pytest.mark.parametrize(
    "content",
    [
        "# Ours\n\nnumpy == 2.1.0  # why\nscipy>=1 ; os_name == 'posix'",
        "numpy==2.1.0\r\nscipy>=1;os_name=='posix'\r\n".encode("utf-16"),
        "numpy==2.1.0 \\\n  --hash=sha256:ab \\\n  --hash sha256:cd\n    # via x\nscipy>=1; os_name == 'posix'",
        "--extra-index-url https://example.invalid/simple\n--pre\npkg-resources==0.0.0\n-r more/base.txt",
    ],
)
async def test_requirements_are_read_as_people_and_tools_save_them(content):
    more = {"more/base.txt": "numpy==2.1.0\n-rlast.txt", "more/last.txt": "scipy>=1; os_name=='posix'\n-r base.txt"}
    declared, faults = await read({"requirements.txt": content} | more)
    assert (declared.packages, faults) == (["numpy==2.1.0", 'scipy>=1; os_name == "posix"'], [])


async def test_a_package_that_conda_built_is_taken_by_name_and_that_is_said():
    declared, _ = await read({"requirements.txt": "numpy @ file:///croot/numpy_1682520569166/work\nsix==1.16.0"})
    assert declared.packages == ["numpy", "six==1.16.0"]
    assert "in place of the versions of numpy" in declared.remarks[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lib @ https://me:secret@example.invalid/lib.whl", "line 1, takes lib from an address"),
        ("-e git+https://secret@example.invalid/lib#egg=lib", "takes lib from an address"),
        ("-r https://secret@example.invalid/more.txt", "not a package's name"),
        ("-r ../outside.txt", "is not in the code"),
        ("-e ../lib", "no folder of the code"),
        ("/etc/lib.whl", "not a package's name"),
        ("numpy=1.26.4=py311h08b1b3b_0", "conda list"),
    ],
)
async def test_what_the_index_cannot_supply_is_a_fault_that_shows_no_password(line, cause):
    Path("outside.txt").write_text("six")
    declared, (fault,) = await read({"requirements.txt": line})
    assert (declared.packages, cause in fault, "secret" in fault) == ([], True, False)


async def test_a_package_chosen_with_a_version_takes_the_place_of_its_entry():
    files = {"requirements.txt": "lib @ https://example.invalid/lib.whl\nNumPy==1.0\nsix==1.16.0"}
    declared, faults = await read(files, ["lib>=1", "numpy==2.1.0", "six"])
    assert (declared.packages, faults) == (["six==1.16.0"], [])


async def test_the_projects_own_entry_brings_its_dependencies_and_its_folders():
    project = PROJECT + "[project.optional-dependencies]\nplots = ['seaborn']"
    declared, _ = await read({"requirements.txt": "-e .[plots]", "pyproject.toml": project, "src/mine.py": ""})
    assert (declared.packages, declared.folders, declared.unused) == (["six", "seaborn"], ["src", "."], [])


async def test_poetrys_tables_are_read():
    project = """[tool.poetry.dependencies]
    python = "^3.10"
    a = "^0.3.1"
    b = "~1.2"
    c = "2.0"
    d = {version = "*", extras = ["x"], python = "<3.12"}
    e = {version = "1", optional = true}
    f = {git = "https://example.invalid/f"}"""
    lock = '[[package]]\nname = "a"\nversion = "0.3.5"'
    declared, faults = await read({"pyproject.toml": project, "poetry.lock": lock})
    assert declared.packages == ["a<0.4,>=0.3.1", "b<1.3,>=1.2", "c==2.0", 'd[x]; python_version < "3.12"']
    assert declared.constraints == ["a==0.3.5"]
    assert "takes f from an address" in faults[0]


@pytest.mark.parametrize("project", ["[project", "project = 3", "[project]\ndependencies = [1]"])
async def test_a_broken_project_file_is_named(project):
    assert (await read({"pyproject.toml": project}))[1][0].startswith("pyproject.toml ")


def test_a_lock_outranks_the_other_files_and_the_project_is_imported_without_a_build():
    files = {"uv.lock": LOCK, "pyproject.toml": PROJECT, "requirements.txt": "six==1.17.0", "setup.py": "raise OSError"}
    files |= {"src/mine.py": "import six; MINOR = int(six.__version__.split('.')[1])"}

    run = run_experiment(files | {"main.py": "import mine\n" + REPORT.format("mine.MINOR")})

    assert record_of(run)["results"]["metrics"] == {"value": 16}
    assert pins_of(run).count("--hash") == 1


def test_a_file_whose_hash_is_not_the_users_is_not_installed():
    with pytest.raises(LabwrightError, match=r"(?i)hash mismatch"):
        run_experiment({"requirements.txt": f"six==1.16.0 --hash=sha256:{'0' * 64}"})


def test_an_address_stops_the_run_with_the_ways_out():
    with pytest.raises(BadInput, match=r"takes lib from an address.*read_requirements.*--environment"):
        run_experiment({"requirements.txt": "lib @ https://example.invalid/lib.whl"})


def test_a_run_whose_requirements_cannot_be_installed_goes_on_without_them():
    with pytest.raises(LabwrightError, match=r"lists them in requirements.txt, and gets Python 3"):
        run_experiment({"requirements.txt": "six==1.16.0\nsix==1.17.0", "main.py": REPORT.format(1)})

    assert record_of(labwright.resume("out", read_requirements=False).folder)["status"] == "ok"


def test_a_run_that_was_pinned_without_its_requirements_keeps_its_packages():
    files = {"requirements.txt": "six==1.16.0", "main.py": REPORT.format(1)}
    run = run_experiment(files, read_requirements=False, to_stage="resource_planning")
    for request in run.glob("environments/requests/*"):
        request.unlink()

    labwright.resume(run, from_stage="resource_planning", read_requirements=True)

    assert "six" not in pins_of(run)
