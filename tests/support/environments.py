"""Small virtual and conda environments, made without a package index, and an experiment that runs in one."""

import json
import sys
import venv
from pathlib import Path

import yaml
from support.speed import slow

from labwright import resume
from labwright.pipeline.start import new_experiment

REPORT = 'import json; json.dump({{"metrics": {{"value": {}}}}}, open("results.json", "w"))\n'


def make_venv(name="env", **packages):
    venv.create(name, symlinks=True)
    for package, version in packages.items():
        install(name, package, version)
    return Path(name).absolute()


def site_of(environment):
    return Path(environment, f"lib/python3.{sys.version_info.minor}/site-packages").absolute()


def install(environment, name, version, origin=None):
    """Install a module whose VALUE is its version, in place of any other version."""
    site = site_of(environment)
    info = site / f"{name}-{version}.dist-info"
    for old in site.glob(f"{name}-*.dist-info"):
        old.rename(info)
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    if origin:
        (info / "direct_url.json").write_text(json.dumps(origin))
    else:
        (site / f"{name}.py").write_text(f"VALUE = {version}\n")


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


@slow
def run_experiment(files, command="python main.py", plan=None, to_stage=None, **settings):
    plan = {"question": "How much?", "experiments": [{"id": "main", "command": command}]} | (plan or {})
    source = write_files("source", files | {"plan.yaml": yaml.safe_dump(plan)})
    return resume(new_experiment(source, Path("out"), [], None, **settings).root, to_stage=to_stage).folder


def record_of(run):
    (record,) = run.glob("trials/*/record.json")
    return json.loads(record.read_bytes())


def pins_of(run):
    return (run / "environments" / f"{record_of(run)['environment']}.txt").read_text()
