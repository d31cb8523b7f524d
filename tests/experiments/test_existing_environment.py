"""Trials in an environment that the user already has."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest
from support.environments import REPORT, install, make_venv, pins_of, record_of, run_experiment, site_of, write_files
from support.experiments import notices
from support.study import Study, run_study
from support.trials import printed, trials_of

import labwright
from labwright import BadInput, LabwrightError
from labwright.core.env import home
from labwright.core.settings import Settings
from labwright.experiments.existing_environment import locate, unmet
from labwright.pipeline.reproduce import reproduce
from labwright.pipeline.start import new_experiment

BOTH = pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
USES_TOOL = {"main.py": "import tool\n" + REPORT.format("tool.VALUE")}


@BOTH
async def test_a_trial_can_import_from_it_but_neither_change_it_nor_read_the_keys_beside_it(sandbox):
    env = make_venv(tool="1.5")
    write_files(env, {"bin/activate": "export KEY=secret", ".env": "KEY=secret"})
    outside = Path("ran-outside").absolute()
    (site_of(env) / "hook.pth").write_text(f"import os; os.system('touch {outside} 2>/dev/null')\n")
    command = f"python -c 'import tool; print(tool.VALUE)'; (cat {env}/bin/activate {env}/.env; touch {env}/lib/x) 2>&-"

    (trial,) = await trials_of({"command": command}, {"environment": env, "sandbox": sandbox})

    assert printed(trial) == ["1.5"]
    assert not (env / "lib/x").exists()
    assert not outside.exists()


@BOTH
async def test_a_python_that_is_reached_through_a_chain_of_links_finds_its_packages(sandbox):
    env, link = make_venv(tool="1.5"), Path("local/bin/python3").absolute()
    link.parent.mkdir(parents=True)
    link.symlink_to(Path(sys.executable).resolve())
    (env / "bin/python").unlink()
    (env / "bin/python").symlink_to(link)

    settings = {"environment": env / "bin/python", "sandbox": sandbox}
    (trial,) = await trials_of({"command": "python -c 'import sqlite3, tool; print(tool.VALUE)'"}, settings)

    assert printed(trial) == ["1.5"]


async def test_a_python_without_an_environment_is_the_trials_python():
    (trial,) = await trials_of(
        {"command": "python -c 'import sys; print(sys.prefix)'"}, {"environment": "/usr/bin/python3"}
    )
    assert printed(trial) == ["/usr"]


@BOTH
async def test_conda_is_activated_by_its_packages_scripts_and_never_by_the_users(sandbox):
    scripts = {"gdal.sh": 'export GDAL_DATA="$CONDA_PREFIX/share"', "env_vars.sh": "export KEY=secret"}
    env = write_files("conda/etc/conda/activate.d", scripts).absolute().parents[2]
    write_files(env, {"conda-meta/gdal-3.9.1-h1_0.json": json.dumps({"files": ["etc/conda/activate.d/gdal.sh"]})})
    command = "echo $GDAL_DATA $KEY; cat $CONDA_PREFIX/etc/conda/activate.d/env_vars.sh 2>&-"

    settings = {"environment": env, "sandbox": sandbox}
    (trial,) = await trials_of({"command": command}, settings, packages=["conda-forge::gdal=3.9"])

    assert printed(trial) == [f"{env}/share"]
    assert "# conda::gdal==3.9.1\n" in pins_of(Path("out"))


def test_an_editable_install_is_imported_from_the_frozen_code_or_not_at_all():
    env = make_venv()
    for name, place in (("mine", "source/src"), ("other", "elsewhere")):
        install(env, name, "0.1", {"url": "file:///x", "dir_info": {"editable": True}})
        (site_of(env) / f"{name}.pth").write_text(str(write_files(place, {f"{name}.py": ""}).absolute()))
    main = "import importlib.util, mine, os\nassert mine.__file__ == os.getcwd() + '/src/mine.py'\n"
    main += REPORT.format("int(importlib.util.find_spec('other') is None)")

    run = run_experiment({"main.py": main, "pyproject.toml": "[project]\nname = 'mine'"}, environment=env)

    assert record_of(run)["results"]["metrics"] == {"value": 1}
    assert "Left out as editable installs, whose code could change unrecorded: mine, other." in notices(run)


def test_a_run_stops_for_a_package_that_it_lacks_and_goes_on_once_that_is_installed():
    env = make_venv(tool="1.0")
    with pytest.raises(LabwrightError, match=r"lacks tool>=2 \(it has 1.0\), absent, and nothing is ever added"):
        run_experiment(USES_TOOL, plan={"packages": ["tool>=2", "absent"]}, environment=env)
    install(env, "tool", "2.0")
    install(env, "absent", "1.0")

    assert record_of(labwright.resume("out").folder)["results"]["metrics"] == {"value": 2.0}


def test_a_resume_refuses_an_environment_that_has_changed_and_takes_an_equal_one():
    env = make_venv(tool="1.0")
    run = run_experiment(USES_TOOL, environment=env, to_stage="resource_planning")
    install(env, "tool", "2.0")

    with pytest.raises(BadInput, match=r"tool was 1\.0 and is 2\.0"):
        labwright.resume(run)
    labwright.resume(run, environment=make_venv("copy", tool="1.0"))

    assert record_of(run)["results"]["metrics"] == {"value": 1.0}


async def test_a_trial_does_not_count_if_a_package_was_upgraded_while_it_ran():
    env = make_venv(tool="1.0")
    upgrade = f"cd {site_of(env)}; mv tool-1.0.dist-info tool-2.0.dist-info; sed -i s/1.0/2.0/ tool-*/METADATA"

    with pytest.raises(BadInput, match=r"tool was 1\.0 and is 2\.0"):
        await trials_of({"command": upgrade}, {"environment": env, "sandbox": "none"})
    assert not list(Path("out").glob("trials/*"))


def test_reproduce_uses_the_users_own_environment_and_says_how_another_differs():
    run = run_experiment(USES_TOOL, environment=make_venv(tool="1.0", gone="3.0"))

    same = asyncio.run(reproduce(run, Settings()))
    other = asyncio.run(reproduce(run, Settings(environment=make_venv("other", tool="2.0", new="1.0"))))

    assert (same.environment, same.differences) == ([], [])
    assert other.environment == ["tool was 1.0 and is 2.0", "gone 3.0 is missing", "new 1.0 was added"]
    assert "value was 1.0, and is now 2.0" in other.differences[0]


def test_a_strangers_run_folder_cannot_choose_the_environment(monkeypatch, tmp_path):
    run = run_experiment(USES_TOOL, environment=make_venv(tool="1.0"))
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "another-user"))
    monkeypatch.setenv("UV_OFFLINE", "1")

    with pytest.raises(BadInput, match=r"not chosen or confirmed(.|\n)*environment ="):
        labwright.resume(run, from_stage="experiment_run")
    with pytest.raises(LabwrightError, match="which the package index cannot rebuild"):
        asyncio.run(reproduce(run, Settings()))


def test_the_researcher_is_told_what_is_installed_and_that_nothing_can_be_added():
    study = Study()

    run_study(study, Path("out"), environment=make_venv(tool="1.5"), to_stage="experiment_design")

    prompt = study.requests["design"][0].text
    assert "you can add nothing" in prompt
    assert "It has tool 1.5." in prompt
    assert "may add any package" not in prompt


def test_a_project_runs_with_its_pinned_versions_and_again_from_that_environment_with_no_index(shared, monkeypatch):
    project = shared.parent / "cases/plans/own_project"
    pinned = labwright.resume(new_experiment(project, Path("pinned"), [], None).root).folder
    assert "statsmodels==0.14.4" in pins_of(pinned)
    assert "\npandas==2." in pins_of(pinned)
    assert "taken from requirements.txt, and not from pyproject.toml" in notices(pinned)
    built = (file.parent for file in home().glob("environments/*/pins.txt"))
    env = next(folder for folder in built if (folder / "pins.txt").read_text() == pins_of(pinned))
    monkeypatch.setattr("labwright.experiments.installers.find_uv_bin", lambda: shutil.which("false"))

    again = labwright.resume(new_experiment(project, Path("again"), [], None, environment=env).root).folder

    assert record_of(pinned)["results"]["metrics"]["r2"] == pytest.approx(0.6697, abs=0.01)
    assert record_of(again)["results"] == record_of(pinned)["results"]
    assert "\nstatsmodels==0.14.4\n" in pins_of(again)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"executor": "ssh", "ssh_host": "far"}, "only trials on this machine"), ({"sandbox": "docker"}, "container")],
)
def test_it_is_refused_for_other_machines_and_containers_before_a_run_is_made(settings, cause):
    with pytest.raises(BadInput, match=cause):
        run_experiment({}, environment=make_venv(), **settings)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("path", "cause"), [("absent", "does not exist"), ("shims/python", "pyenv"), (".", "neither"), ("old", "is gone")]
)
def test_a_path_that_is_no_usable_environment_is_refused_with_the_cause(path, cause):
    write_files(".", {"shims/python": "#!/bin/sh", "old/pyvenv.cfg": "", "old/bin/pip": ""})
    Path("old/bin/python").symlink_to("/nowhere/python")
    with pytest.raises(BadInput, match=cause):
        locate(str(Path(path).absolute()))


def test_a_package_is_asked_for_only_if_its_marker_suits_the_environments_python():
    asked = ['old; python_version < "3.9"', 'new; python_version >= "3.9"', "Torch==2.1.0"]
    assert unmet(asked, "# Python 3.8.18\ntorch==2.1.0+cpu\n") == asked[:1]


async def test_a_package_from_a_folder_counts_as_changed_when_its_code_is_though_its_version_is_not():
    env = make_venv()
    install(env, "mine", "0.1", {"url": "file:///mine", "dir_info": {}})
    write_files(site_of(env), {"mine-0.1.dist-info/RECORD": "mine.py,sha256=a,1"})
    await trials_of({"command": "echo first"}, {"environment": env}, packages=["mine==0.1"])
    write_files(site_of(env), {"mine-0.1.dist-info/RECORD": "mine.py,sha256=b,1"})

    with pytest.raises(BadInput, match=r"local::mine was 0\.1\+\w+ and is"):
        await trials_of({"command": "echo next"}, {"environment": env}, packages=["mine==0.1"])
