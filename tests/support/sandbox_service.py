"""What every sandbox must do for a job, and the limits that it must hold. These hold without confinement too."""

import asyncio
import os
import pickle
import subprocess
import sys
from pathlib import Path

from support.sandbox_bench import SECRET, python, wait_until

from labwright.sandbox import collect, remove_tree


def case_a_job_prints_writes_and_fails(bench):
    outcome = bench.run("echo out; echo err >&2; cat; cat data/a.csv > copy; exit 3")
    assert (outcome.status, outcome.reason) == ("failed", "The command exited with status 3.")
    assert bench.log.read_bytes() == b"out\nerr\n"
    assert [(path.name, path.read_bytes()) for path in bench.folder.iterdir()] == [("copy", b"a.csv")]


def case_no_variable_is_inherited(bench):
    os.environ["SANDBOX_TEST_KEY"] = SECRET
    try:
        printed = bench.output("env", variables={"GIVEN": "a b", "LANG": "C"})
    finally:
        del os.environ["SANDBOX_TEST_KEY"]
    variables = dict(line.split("=", 1) for line in printed.splitlines())
    assert set(variables) - {"PWD", "SHLVL", "_"} == {"PATH", "HOME", "TMPDIR", "LANG", "GIVEN"}
    assert (variables["GIVEN"], variables["LANG"]) == ("a b", "C")


def case_home_and_tmpdir_are_thrown_away(bench):
    printed = bench.output(
        'for place in "$HOME" "$TMPDIR"; do touch "$place/x" && chmod 0 "$place" && echo "$place"; done'
    )
    assert [Path(line).exists() for line in printed.splitlines()] == [False, False]


def case_ordinary_tools_work(bench):
    command = """set -e; mkdir a; echo 'echo ran' > a/run; chmod +x a/run; touch -d @1000 a/run; cp -p a/run b
        tar cf a.tar a; rm -r a; tar xf a.tar; mv a/run c; truncate -s 9 c; ./c > /dev/stdout; echo > /dev/null
        sleep 9 & kill $!; wait; timeout 0.01 sleep 9 || echo $?; yes | head -1"""
    assert bench.output(command) == "ran\n124\ny\n"
    assert [(bench.folder / "b").stat().st_mtime, os.access(bench.folder / "b", os.X_OK)] == [1000, True]


def case_multiprocessing_works(bench):
    code = """
        import multiprocessing as mp, shutil
        from multiprocessing.shared_memory import SharedMemory
        for method in ("fork", "forkserver"):
            with mp.get_context(method).Pool(1) as pool:
                print(pool.map(abs, [-1]))
        with mp.Manager() as manager:
            print(manager.list([2]))
        block = SharedMemory(create=True, size=1)
        block.buf[0] = 3
        same = SharedMemory(block.name)
        print(same.buf[0])
        block.unlink()
        shutil.copytree("data", "copy")
    """
    assert bench.output(python(code)) == "[1]\n[1]\n[2]\n3\n"


def case_parallel_jobs_each_know_what_they_opened(bench):
    async def run(name, command):
        (bench.root / name).mkdir()
        return (
            await bench.sandbox.run(bench.job(command, folder=bench.root / name, log=bench.root / f"{name}.log"))
        ).opened

    async def all_three():
        commands = [
            "cat data/a.csv; sleep 0.2",
            "sleep 0.1; cd data/deep; wc c.csv ../b.csv",
            "ls -lR data/; sleep 0.2",
        ]
        return await asyncio.gather(*map(run, "xyz", commands))

    assert asyncio.run(all_three()) == [("data/a.csv",), ("data/b.csv", "data/deep/c.csv"), ()]


def case_what_an_earlier_job_left_does_no_harm(bench):
    (bench.tools / "kept").touch()
    for leftover in ('ln -s "$TOOLS" data', "touch data", "mkdir -p data/x; chmod 0 data/x data ."):
        bench.output(leftover, inputs={})
        assert bench.output("cat data/a.csv") == "a.csv"
        assert list(bench.folder.iterdir()) == []
    assert [path.name for path in bench.tools.iterdir()] == ["kept"]
    assert list(bench.root.glob(".*")) == []


def case_locked_outputs_are_collected_and_removed(bench):
    bench.output("mkdir -p out/in; echo 1 > out/in/x; chmod 0 out/in/x out/in out")
    (bench.folder / "out").chmod(0)
    assert collect(bench.folder / "out", bench.root / "kept") == []
    assert (bench.root / "kept/in/x").read_bytes() == b"1\n"
    (bench.folder / "out/in").chmod(0)
    remove_tree(bench.folder)
    assert not bench.folder.exists()


def daemons(bench):
    return f"trap '' TERM; (setsid {bench.nap} &); {bench.nap} & "


def case_time_is_limited(bench):
    outcome = bench.run(daemons(bench) + "wait", seconds=0.3)
    assert (outcome.status, outcome.reason) == ("timeout", "The command ran past its limit of 0.3 seconds.")
    assert outcome.seconds >= 0.3
    assert bench.nappers() == []


def case_memory_is_limited_over_all_processes(bench):
    hog = python("import time; held = b'x' * 40_000_000; time.sleep(15)")
    outcome = bench.run(f"{hog} & (setsid {hog} &); {hog}", memory_mb=100)
    assert outcome.status == "memory"
    assert outcome.peak_memory_mb > 100


def case_a_brief_peak_is_seen_and_shared_memory_counts_once(bench):
    code = "import os, time; held = b'x' * 60_000_000; os.fork(); os.fork(); time.sleep(0.2)"
    outcome = bench.run(python(code), memory_mb=120)
    assert (outcome.status, outcome.peak_memory_mb > 57) == ("ok", True)
    assert bench.run(python("b'x' * 30_000_000"), memory_mb=25).status == "memory"


MAPPED = "import mmap, time; file = open('data/big'); pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)"


def case_a_mapped_input_is_no_memory_until_it_is_changed(bench):
    (bench.data / "big").write_bytes(b"x" * 80_000_000)
    for seconds in (0, 0.3):  # between two samples, and over several
        outcome = bench.run(python(f"{MAPPED}; pages[::4096]; time.sleep({seconds})"), memory_mb=40)
        assert (outcome.status, outcome.peak_memory_mb < 30) == ("ok", True), outcome
    assert outcome.peak_memory_mb > 0
    change = f"{MAPPED}; pages[::4096] = bytes(len(pages[::4096])); time.sleep(15)"
    assert bench.run(python(change), memory_mb=40).status == "memory"


def case_shared_memory_counts(bench):
    named = "from multiprocessing.shared_memory import *; it = SharedMemory(create=True, size=N); pages = it.buf"
    for block in ("pages = mmap.mmap(-1, N)", named):
        code = f"import mmap, time; N = 4096 * 15_000; {block}; pages[::4096] = bytes(15_000); time.sleep(15)"
        assert bench.run(python(code), memory_mb=50).status == "memory"


# Until a child has started its program, it lives in its parent's memory. This one stays there until the pipe is opened.
STALLED_START = """
import ctypes, os, threading, time
held, libc, actions = b'x' * 60_000_000, ctypes.CDLL(None), ctypes.create_string_buffer(256)
os.mkfifo("gate")
libc.posix_spawn_file_actions_addopen(actions, 0, b"gate", os.O_RDONLY, 0)
words = (ctypes.c_char_p * 2)(b"true")  # os.posix_spawn would hold up the other thread
start = threading.Thread(target=libc.posix_spawn, args=(None, b"/bin/true", actions, None, words, None))
start.start()
time.sleep(0.7)
open("gate", "wb").close()
start.join()
assert os.wait()[1] == 0
"""


def case_starting_programs_does_not_double_the_memory(bench):
    outcome = bench.run(python(STALLED_START), memory_mb=100)
    assert (outcome.status, 57 < outcome.peak_memory_mb < 100) == ("ok", True), outcome
    code = "import subprocess; held = b'x' * 60_000_000; [subprocess.run('true') for _ in range(150)]"
    assert bench.run(python(code), memory_mb=100).status == "ok"


def case_copies_that_look_alike_each_count(bench):
    code = "import os, time; os.fork() and time.sleep(15); os.fork(); held = b'x' * 60_000_000; time.sleep(15)"
    assert bench.run(python(code), memory_mb=100).status == "memory"


def case_output_is_limited_wherever_it_goes(bench):
    piece = "head -c 700000 /dev/zero"
    for command in (
        "head -c 3000000 /dev/zero > big",
        f'{piece} > "$TMPDIR/a"; {piece} > "$HOME/b"; {bench.nap}',
        f"mkdir shut; {piece} > shut/a; {piece} > shut/b; chmod 0 shut",
        f"{piece}; {piece}; {bench.nap}",
        python("import os, time; [os.write(os.memfd_create('x'), bytes(700_000)) for _ in 'ab']; time.sleep(15)"),
    ):
        outcome = bench.run(command, output_mb=1)
        assert (outcome.status, outcome.reason) == (
            "failed",
            "The command wrote more than its limit of 1 MB of output.",
        )
    assert (bench.folder / "big").stat().st_size < 1_100_000
    assert bench.run("touch small", output_mb=1).status == "ok"  # what earlier jobs wrote is not held against it


def case_the_log_keeps_its_head_and_tail(bench):
    printed = bench.output("echo first; yes | head -c 5000000; echo last")
    assert (printed[:6], printed[-5:], "bytes left out" in printed) == ("first\n", "last\n", True)
    assert len(printed) < 600_000


def case_processes_are_limited(bench):
    assert bench.run("sleep 0.2 & sleep 0.2 & wait", processes=3).status == "ok"
    outcome = bench.run(f"for i in 1 2 3 4 5 6; do {bench.nap} & done; wait", processes=5)
    assert (outcome.status, outcome.reason) == ("failed", "The command ran more than its limit of 5 processes at once.")
    assert bench.nappers() == []


def case_nothing_survives_the_end_or_a_cancellation(bench):
    async def run(ending):
        task = asyncio.create_task(
            bench.sandbox.run(bench.job(daemons(bench) + "until [ -e go ]; do sleep 0.01; done"))
        )
        await asyncio.to_thread(wait_until, lambda: len(bench.nappers()) == 2)
        ending(task)
        await asyncio.wait([task])
        assert bench.nappers() == []
        assert not os.path.lexists(bench.folder / "data")
        return task

    assert asyncio.run(run(lambda task: task.cancel())).cancelled()
    assert asyncio.run(run(lambda task: (bench.folder / "go").touch())).result().status == "ok"


def case_nothing_survives_the_death_of_labwright(bench):
    code = "import asyncio, pickle, sys; sandbox, job = pickle.load(sys.stdin.buffer); asyncio.run(sandbox.run(job))"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, process_group=0) as labwright:
        job = bench.job(daemons(bench) + "wait", inputs={"data": bench.data})
        labwright.stdin.write(pickle.dumps((bench.sandbox, job)))
        labwright.stdin.close()
        wait_until(lambda: len(bench.nappers()) == 2)
        os.killpg(labwright.pid, 9)
    wait_until(lambda: not bench.nappers() and not list(bench.root.glob(".*")) and not list(bench.folder.iterdir()))
