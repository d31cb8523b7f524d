"""Large inputs: data beyond `copy_data_mb` are read where they are, and nothing is read twice."""

import asyncio
import json
import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest
import yaml
from mcp import Client
from support.speed import slow
from support.study import Study, run_study, write_pdf

import labwright
from labwright import api
from labwright.cli import mcp_server
from labwright.core import media
from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.large_data import LargeData, files_in
from labwright.core.run_folder import RunState
from labwright.core.settings import Settings
from labwright.pipeline.blinding.folders import visible_files
from labwright.pipeline.blinding.options import choose_blinding
from labwright.pipeline.intake import credentials
from labwright.pipeline.intake.inputs import Inputs, create_run
from labwright.pipeline.intake.pseudonyms import pseudonymise
from labwright.pipeline.integrity import require_inputs

SIZE = 1_200_000
COMMAND = 'printf \'{"metrics": {"size": %s}}\' $(cat data/scan.bin data/notes.txt | wc -c) > results.json'
CONSTANT = """echo '{"metrics": {"one": 1}}' > results.json"""


@slow
def create(command=COMMAND):
    for folder in ("source", "store"):
        Path(folder).mkdir()
    Path("store/scan.bin").write_bytes(bytes(SIZE))
    Path("store/notes.txt").write_text("ok\n")
    plan = {"question": "How large?", "experiments": [{"id": "main", "command": command}]}
    Path("source/plan.yaml").write_text(yaml.safe_dump(plan))
    return api.new_experiment(Path("source"), Path("run"), [Path("store")], None, copy_data_mb=1).root


@pytest.fixture
def finished():
    labwright.resume(root := create())
    return root


def record(root):
    return json.loads(max(root.glob("trials/*/record.json"), key=os.path.getmtime).read_text())


def bytes_read():
    return psutil.Process().io_counters().read_chars


def change_unseen(path):
    """Change a file's content, and keep its size and time."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(b"x")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def intake(**files):
    Path("store").mkdir(exist_ok=True)
    for name, content in files.items():
        Path("store", name).write_bytes(content)
    inputs = Inputs()
    inputs.add("data", [Path("store")])
    return create_run(Path("run"), RunState(question="Why?", settings=Settings(copy_data_mb=0)), inputs)


def test_a_trial_reads_a_large_file_that_was_not_copied(finished):
    assert [path.name for path in (finished / "inputs/data").iterdir()] == ["notes.txt"]
    assert record(finished)["results"]["metrics"] == {"size": SIZE + 3}
    assert record(finished)["data_read"] == ["data/notes.txt", "data/scan.bin"]
    assert api.verify(finished) == []
    assert asyncio.run(api.reproduce(finished, Settings())).differences == []


def test_a_large_file_is_read_once_from_its_start_to_a_later_resume():
    create(CONSTANT)
    os.truncate("store/scan.bin", size := 120_000_000)
    before = bytes_read()
    root = api.new_experiment(Path("source"), Path("again"), [Path("store")], None, copy_data_mb=1).root
    labwright.resume(root, to_stage=12)
    labwright.resume(root)

    assert size < bytes_read() - before < 1.8 * size


@pytest.mark.parametrize("sandbox", ["auto", "none"])
def test_a_trial_cannot_change_the_original_and_does_not_count_if_it_changes_the_copy(sandbox):
    root = create("echo x >> data/scan.bin; chmod 777 data/scan.bin; " + CONSTANT)
    before = Path("store/scan.bin").stat()
    with pytest.raises(BadInput, match=r"the trials' copy of data/scan.bin") if sandbox == "none" else nullcontext():
        labwright.resume(root, sandbox=sandbox)

    after = Path("store/scan.bin").stat()
    assert any(root.glob("trials/*/log.txt")) == (sandbox != "none")
    assert (after.st_size, after.st_mode, after.st_mtime, after.st_nlink) == (SIZE, before.st_mode, before.st_mtime, 1)


def test_a_change_is_found_at_a_resume_though_size_and_time_are_the_same():
    labwright.resume(root := create(), to_stage=12)
    change_unseen(Path("store/scan.bin"))

    with pytest.raises(BadInput, match=r"data/scan.bin, which the run reads at .*store/scan.bin, was changed"):
        labwright.resume(root)


def test_no_trial_is_kept_that_ran_while_the_file_changed():
    root = create()

    def change(event):
        if event.kind == "trials_planned":
            change_unseen(Path("store/scan.bin"))

    with pytest.raises(BadInput, match=r"Something changed .*store/scan.bin while the run was working"):
        labwright.resume(root, on_event=change)
    assert not list(root.glob("trials/*"))


def test_moved_data_are_named_and_relinked_by_their_content(finished):
    Path("store/scan.bin").rename("renamed.bin")
    Path("decoy.bin").write_bytes(b"x" * SIZE)

    (fault,) = api.verify(finished)
    assert "data/scan.bin is no longer at" in fault
    assert "labwright relink" in fault
    with pytest.raises(BadInput, match="is no longer at"):
        asyncio.run(api.reproduce(finished, Settings()))
    with pytest.raises(BadInput, match=r"None of those given has the content of inputs/data/scan.bin"):
        labwright.relink(finished, "decoy.bin")
    labwright.relink(finished, ["decoy.bin", "renamed.bin"])
    assert api.verify(finished) == []


def test_an_updated_and_forked_run_stands_alone_once_it_is_packed(finished):
    Path("new").mkdir()
    Path("new/scan.bin").write_bytes(bytes(2 * SIZE))
    labwright.update(finished, "new/scan.bin")
    assert record(finished)["results"]["metrics"] == {"size": 2 * SIZE + 3}
    fork = labwright.fork(finished, 14, "fork").folder
    assert not list(fork.rglob("scan.bin"))

    labwright.pack(fork)
    for folder in ("store", "new"):
        shutil.rmtree(folder)

    assert api.verify(fork) == []
    assert not list(fork.rglob("large_data.json"))


def test_a_file_that_was_corrected_where_it_lies_can_be_given_as_an_update(finished):
    Path("store/scan.bin").write_bytes(bytes(2 * SIZE))

    labwright.update(finished, "store/scan.bin")

    assert record(finished)["results"]["metrics"] == {"size": 2 * SIZE + 3}
    assert "Earlier ones lack 1 file(s)" in labwright.pack(finished)
    (fault,) = api.verify(finished)
    assert fault.endswith("(version 1)")


def test_a_folder_cannot_name_a_file_of_this_machine(monkeypatch, tmp_path):
    folder = intake(**{"wages.txt": b"private"})
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "another user"))

    with pytest.raises(BadInput, match="you have not given it here"):
        labwright.pack(folder.root)
    with pytest.raises(BadInput, match="you have not given it here"):
        require_inputs(folder)
    assert files_in(folder.inputs / "data") == {}


def test_a_path_in_the_folder_is_never_opened():
    folder = intake(**{"wages.txt": b"private"})
    Path("other.txt").write_bytes(b"private")
    listing = folder.inputs / "large_data.json"
    listing.write_text(listing.read_text().replace("store/wages.txt", "other.txt"))

    assert files_in(folder.inputs / "data") == {"wages.txt": Path("store/wages.txt").resolve()}


def test_a_secret_far_into_a_large_text_is_still_masked(monkeypatch):
    monkeypatch.setattr(credentials, "_BINARY_BYTES", 1000)
    monkeypatch.setattr(credentials, "_PIECE_BYTES", 30_010)  # the token lies across two pieces
    folder = intake(**{"log.txt": b"1,2,3\n" * 5000 + b"ghp_" + b"a1" * 18 + b"\n"})

    assert (folder.inputs / "data/log.txt").read_text().endswith("REDACTED1" + "x" * 31 + "\n")


def test_pseudonyms_and_blinding_get_their_own_copies():
    Path("store").mkdir()
    Path("store/people.csv").write_text("MRN,age\n" + "".join(f"{4400137 + 37 * n},{40 + n}\n" for n in range(20)))
    Path("store/scores.csv").write_text("arm,score\n" + "".join(f"{'ab'[n % 2]},{n}\n" for n in range(20)))
    inputs, state = Inputs(), RunState(question="Why?", settings=Settings(copy_data_mb=0))
    inputs.add("data", [Path("store")])
    state.pseudonyms = pseudonymise(inputs)
    state.blinding = choose_blinding(state, ["score"], None, no_blind=False, has_data=True)
    folder = create_run(Path("run"), state, inputs)

    assert "4400137" not in (folder.inputs / "data/people.csv").read_text()
    assert list(LargeData(folder.inputs / "data").files) == ["scores.csv"]
    assert visible_files(folder)["data/scores.csv"].read_text() != Path("store/scores.csv").read_text()


def test_a_table_is_blinded_though_its_link_leads_to_a_name_without_a_suffix():
    Path("store").mkdir()
    Path("3f9a").write_text("arm,score\n" + "".join(f"{'ab'[n % 2]},{n}\n" for n in range(20)))
    Path("store/scores.csv").symlink_to("../3f9a")  # as DVC makes them
    inputs, state = Inputs(), RunState(question="Why?", settings=Settings(copy_data_mb=0))
    inputs.add("data", [Path("store")])
    state.blinding = choose_blinding(state, ["score"], None, no_blind=False, has_data=True)

    folder = create_run(Path("run"), state, inputs)

    assert visible_files(folder)["data/scores.csv"].read_text() != Path("3f9a").read_text()


async def test_an_assistant_relinks_and_packs():
    root = intake(**{"scan.bin": b"\0"}).root
    Path("store").rename("moved")

    async with Client(mcp_server.build_server()) as client:
        await client.call_tool("relink", {"run": str(root), "data": ["moved"]})
        packed = await client.call_tool("pack", {"run": str(root)})

    assert "holds all its data" in packed.content[0].text
    assert (root / "inputs/data/scan.bin").read_bytes() == b"\0"


def test_an_upload_of_the_web_app_is_always_copied(monkeypatch, tmp_path):
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "home"))
    (upload := home() / "web/users/1/.upload-1/scan.bin").parent.mkdir(parents=True)
    upload.write_bytes(b"\0")
    inputs = Inputs()
    inputs.add("data", [upload])
    folder = create_run(Path("run"), RunState(question="Why?", settings=Settings(copy_data_mb=0)), inputs)

    assert (folder.inputs / "data/scan.bin").exists()


def test_a_resume_parses_no_pdf_again(monkeypatch, tmp_path):
    parses, isolated = [], media.isolated
    monkeypatch.setattr(media, "isolated", lambda *given, **more: parses.append(given) or isolated(*given, **more))
    run_study(study := Study(), tmp_path / "run", papers=write_pdf(tmp_path / "rolling.pdf"), to_stage=1)
    assert parses
    parses.clear()

    run_study(study, tmp_path / "run", to_stage=7)

    assert not parses
