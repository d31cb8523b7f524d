"""Times every kind of page, with 1,000 stored runs, 400 benchmark runs and 200 live viewers (targets, at the 95th
percentile: each kind of page 200 ms, events 250 ms), and the opening of a run of 100,000 events (target: 1 s). It uses
DATABASE_URL if that names an empty database.

The runs are copies of one real run, whose events a writer appends again. A delay lasts from before that append until
a viewer has the event. The clients share the machine with the server. Two runs are compared in a process of its own,
which takes seconds the first time: that is printed, and not held to the target.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.browser import chromium, open_page
from support.command import command
from support.website import Site
from web_pages import LOG, kinds_of_page, make_tasks, store_runs

from labwright.core.env import home


async def view(site, member, run, arrivals, connected):
    """A bare socket, since a whole HTTP client for each viewer would take more of the machine than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port, limit=10**7)
    address = f"/api/runs/{run.pk}/stream?format=html&after={(run.folder / LOG).stat().st_size}"
    cookie = f"labwright_session={member.cookies['labwright_session']}"
    writer.write(f"GET {address} HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {cookie}\r\n\r\n".encode())
    assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
    connected.set()
    try:
        while size := int(await reader.readline(), 16):
            chunk, now = await reader.readexactly(size + 2), time.monotonic()
            arrivals += [(int(offset), now) for offset in re.findall(rb"^id: (\d+)", chunk, re.MULTILINE)]
    finally:
        writer.close()


def write(runs, lines, rate, readers):
    """When each event that the timeline shows was written, by run and offset."""
    from labwright.web.live.timeline import is_shown

    written, sources = defaultdict(dict), {run: itertools.cycle(lines) for run in runs}
    while not all(reader.done() for reader in readers):
        time.sleep(random.expovariate(rate * len(runs)))
        line, now = next(sources[run := random.choice(runs)]), time.monotonic()
        with (run.folder / LOG).open("ab") as log:
            log.write(line)
            if is_shown(line):
                written[run][log.tell()] = now
    return written


def browse(member, pages, names, pause):
    times = []
    for name in names:
        time.sleep(random.expovariate(1 / pause))
        times.append((name, visit(member, pages[name]())))
    return times


def visit(member, address):
    """Seconds for one page. Those that a member would be led away from are asked for as a stranger."""
    headers = {"Cookie": ""} if address in ("/login/", "/signup/") else {}
    return member.get(address, headers=headers).raise_for_status().elapsed.total_seconds()


def cpu_of_each(site, member, pages, visits):
    """Print what each kind of page costs the server and its child processes, with no other load."""

    def used():
        server = psutil.Process(site.process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children(recursive=True)))

    for name, address in pages.items():
        visit(member, address())
        before = used()
        for _ in range(visits):
            visit(member, address())
        print(f"  {name:<22} {(used() - before) / visits * 1000:5.0f} ms of CPU")


def report(name, times, target):
    cuts = statistics.quantiles(times, n=20, method="inclusive")
    missed = "" if cuts[18] < target else "   MISSED"
    print(f"  {name:<22} p50 {cuts[9] * 1000:5.0f} ms   p95 {cuts[18] * 1000:5.0f} ms   of {len(times):,}{missed}")
    return cuts[18] < target


async def load(site, member, pages, active, lines, options):
    viewers = [(run, []) for run in itertools.islice(itertools.cycle(active), options.viewers)]
    tasks = []
    for run, arrivals in viewers:
        tasks.append(asyncio.create_task(view(site, member, run, arrivals, connected := asyncio.Event())))
        await asyncio.wait_for(connected.wait(), 60)
    names = random.sample(list(pages) * options.visits, len(pages) * options.visits)
    server = psutil.Process(site.process.pid)
    server.cpu_percent()
    with ThreadPoolExecutor(options.readers + 1) as threads:
        shares = (names[number :: options.readers] for number in range(options.readers))
        readers = [threads.submit(browse, member, pages, share, options.pause) for share in shares]
        work = [threads.submit(write, active, lines, options.rate, readers), *readers]
        written, *browsed = await asyncio.gather(*map(asyncio.wrap_future, work))
    use = f"{server.memory_info().rss / 1e6:.0f} MB, {server.num_threads()} threads, {server.cpu_percent():.0f}% CPU"
    await asyncio.sleep(3)
    for task in tasks:
        task.cancel()

    print(f"{options.viewers} viewers of {len(active)} run(s), each with {options.rate} events a second. Server: {use}")
    visits = list(itertools.chain(*browsed))
    met = [report(name, [seconds for page, seconds in visits if page == name], 0.2) for name in pages]
    met.append(report("all pages", [seconds for _, seconds in visits], 0.2))
    return all([*met, report_events(viewers, written)])


def report_events(viewers, written):
    delays, lost, repeated = [], 0, 0
    for run, arrivals in viewers:
        delays += [arrived - written[run][offset] for offset, arrived in arrivals]
        counts = Counter(offset for offset, _ in arrivals)
        lost, repeated = lost + len(written[run].keys() - counts), repeated + counts.total() - len(counts)
    met = report("event delay", delays, 0.25)
    print(f"  {lost} events lost, {repeated} repeated")
    return met and not lost and not repeated


def lengthen(run, lines):
    """100,000 events in one stage: the real run's trials, and its calls with texts of 1,500 characters."""
    kept = []
    for event in map(json.loads, lines):
        if event["kind"] in ("model_call", "tool_call", "trial_ended"):
            cut = {name: (event[name] * 1500)[:1500] for name in ("prompt", "reply", "result") if name in event}
            kept.append(json.dumps(event | cut, separators=(",", ":")).encode() + b"\n")
    with (run.folder / LOG).open("wb") as log:
        log.writelines(next(line for line in lines if kind in line) for kind in (b"stage_started", b"trials_planned"))
        log.writelines(itertools.islice(itertools.cycle(kept), 100_000))
        log.flush()
        os.fsync(log.fileno())
        os.posix_fadvise(log.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return log.tell()


def open_long_runs(site, member, source, lines):
    """Runs that the server has never read, with their logs out of the system's cache."""
    ordinary, first, *others = store_runs(member, source, 5, status="running")
    size = max(lengthen(run, lines) for run in (first, *others))
    by_http, times = member.get(f"/runs/{first.pk}/").raise_for_status().elapsed.total_seconds(), []
    with chromium() as browser:
        page = open_page(browser, site.url, member)
        # A new browser is busy with its own start, so it first spends two seconds on an ordinary run.
        page.goto(f"/runs/{ordinary.pk}/")
        for run in others:
            page.wait_for_timeout(2000)
            started = time.monotonic()
            page.goto(f"/runs/{run.pk}/", wait_until="load")
            times.append(time.monotonic() - started)
            assert page.locator("#live-timeline li").count() == 50
    loaded = ", ".join(f"{seconds:.2f}" for seconds in times)
    print(f"100,000 events ({size / 1e6:.0f} MB), cold: {by_http:.2f} s by HTTP; loaded in Chromium in {loaded} s")
    return max(by_http, *times) < 1


def site_in(scratch):
    return Site(scratch, {"LABWRIGHT_SERVER_TASKS": str(make_tasks(scratch / "tasks"))}, options=("--runs", 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, help="a finished run to copy; by default the demo is run first")
    parser.add_argument("--stored", type=int, default=1000)
    parser.add_argument("--viewers", type=int, default=200)
    parser.add_argument("--visits", type=int, default=20, help="to each kind of page, for each spread of viewers")
    parser.add_argument("--watched", type=int, nargs="+", default=[1, 20], help="the runs that the viewers share")
    parser.add_argument("--cpu", action="store_true", help="only print the CPU time of each kind of page")
    parser.add_argument("--rate", type=float, default=2, help="events a second in each active run")
    parser.add_argument("--readers", type=int, default=4, help="who load pages at the same time")
    parser.add_argument("--pause", type=float, default=0.5, help="a reader's mean seconds between pages")
    options = parser.parse_args()
    os.environ |= {"LABWRIGHT_HOME": str(home()), "LABWRIGHT_OFFLINE": "true"}
    with tempfile.TemporaryDirectory() as scratch, site_in(Path(scratch)) as site:
        source = Path(scratch, "run")
        if options.run:
            shutil.copytree(options.run, source)
        else:
            subprocess.run([*command(), "demo", "--out", source], check=True, capture_output=True)
        os.environ |= site.variables
        from labwright.web.startup import start

        start()
        member, lines = site.admin(), (source / LOG).read_bytes().splitlines(keepends=True)
        stored = store_runs(member, source, options.stored, status="done")
        active = store_runs(member, source, max(options.watched), status="running", budget_usd=20)
        pages = kinds_of_page(site, member, source, stored)
        pages["live run"] = lambda: f"/runs/{random.choice(active).pk}/"
        print(f"{options.stored:,} stored runs on {'PostgreSQL' if os.environ.get('DATABASE_URL') else 'SQLite'}")
        site.stop()
        site.start()
        cold = visit(member, pages["leaderboard"]())
        print(f"The leaderboard, as the first page after a start: {cold * 1000:.0f} ms")
        print(f"Two runs, compared for the first time: {visit(member, pages['differences, again']()):.1f} s")
        if options.cpu:
            return cpu_of_each(site, member, pages, options.visits)
        first, name = max((visit(member, address()), name) for name, address in pages.items())
        print(
            f"Each kind's first visit, which loads its template and starts parsers: {first:.2f} s at most, for {name}"
        )
        met = [cold < 0.2]
        for count in options.watched:
            pages["live run"] = lambda count=count: f"/runs/{random.choice(active[:count]).pk}/"
            met.append(asyncio.run(load(site, member, pages, active[:count], lines, options)))
        met.append(open_long_runs(site, member, source, lines))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
