"""Collecting and removing what a job wrote."""

import os

import pytest
from support.sandbox_bench import Bench

from labwright.sandbox import Sandbox, collect, remove_tree


@pytest.fixture
def bench(tmp_path):
    return Bench(Sandbox(), tmp_path)


def test_collect_takes_regular_files_only(bench):
    out, kept = bench.folder, bench.root / "kept"
    (out / "in").mkdir()
    for name, mode in (("in/program", 0o6777), ("table", 0o666)):
        (out / name).write_bytes(b"1")
        (out / name).chmod(mode)
    (out / "in/file link").symlink_to(bench.canary)
    (out / "folder link").symlink_to(bench.data)
    os.mkfifo(out / "pipe")

    assert collect(out, kept) == ["folder link", "in/file link", "pipe"]
    modes = {path.name: path.lstat().st_mode for path in kept.rglob("*") if path.name != "in"}
    assert modes == {"program": 0o100755, "table": 0o100644}


def test_collect_takes_one_file_and_no_root_that_is_a_link_or_missing(bench):
    kept = bench.root / "kept"
    (bench.folder / "outputs").symlink_to(bench.data)

    assert collect(bench.folder / "outputs", kept) == ["outputs"]
    assert collect(bench.folder / "missing", kept) == []
    assert not kept.exists()
    assert collect(bench.data / "a.csv", kept / "copy.csv") == []
    assert (kept / "copy.csv").read_bytes() == b"a.csv"


def test_a_tree_deeper_than_any_path_is_collected_in_part_and_removed(bench):
    os.chdir(bench.folder)
    for _ in range(1200):
        os.mkdir("deeper")  # noqa: PTH102
        os.chdir("deeper")
    os.chdir(bench.root)
    (bench.folder / "link").symlink_to(bench.data)

    assert collect(bench.folder, bench.root / "kept") == ["/".join(["deeper"] * 101), "link"]
    for _ in range(2):
        remove_tree(bench.folder)
    assert not bench.folder.exists()
    assert (bench.data / "a.csv").exists()


def test_collect_leaves_a_read_only_folder_as_it_is(bench):
    bench.data.chmod(0o555)
    collect(bench.data, bench.root / "kept")
    assert (bench.data.stat().st_mode & 0o777, (bench.root / "kept/a.csv").exists()) == (0o555, True)
