"""Times collecting for four subtopics from loopback services that answer in 1 s, a second run, and ranking."""

import asyncio
import os
import random
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.service_server import Paper, ServiceServer

from labwright.core.settings import Settings
from labwright.literature.collect import SearchTargets, collect
from labwright.literature.merge import merge
from labwright.literature.ranking import rank
from labwright.literature.sources.work import Work

DELAY = 1
ARXIV_INTERVAL = 3
random.seed(0)
WORDS = ["".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(3000)]


def text(words: int) -> str:
    return " ".join(random.choices(WORDS, k=words))


QUERIES = [[text(4) for _ in range(3)] for _ in range(4)]
GOAL = text(60)


def time_collecting() -> bool:
    titles = [text(10) for _ in range(300)]
    papers = [
        Paper(title, doi=f"10.1234/{n}", arxiv=f"2001.{n:05}", abstract=text(150), references=titles[n + 1 : n + 30])
        for n, title in enumerate(titles)
    ]
    wanted = SearchTargets(GOAL, QUERIES, titles[:6], [Work(title=paper.title, doi=paper.doi) for paper in papers[6:8]])
    with ServiceServer(papers, DELAY) as server:
        settings = Settings(**server.settings | {"service_pace": 1})
        started = time.perf_counter()
        found = asyncio.run(collect(wanted, settings))
        seconds, requests = time.perf_counter() - started, len(server.requests)
        asyncio.run(collect(wanted, settings))
    for name in settings.services:
        times = [asked.time for asked in server.asked(name)]
        closest = min(later - earlier for earlier, later in pairwise(times))
        print(f"{name}: {len(times)} requests, which arrived at least {closest:.2f} s apart")
    forced = (sum(map(len, QUERIES)) - 1) * ARXIV_INTERVAL + DELAY
    again, failed = len(server.requests) - requests, sum(bool(line.failure) for line in found.log)
    print(f"collecting: {len(found.works)} works from {requests} requests, {failed} failed, in {seconds:.1f} s")
    print(f"that is {seconds / forced:.2f} times the {forced} s that arXiv's limit forces; target 1.3")
    print(f"a second run: {again} requests; target 0")
    return seconds <= 1.3 * forced and not again and not failed


def time_ranking() -> bool:
    works = [
        Work(title=text(10), abstract=text(200), doi=f"10.1234/{n}", citations=n, services={"openalex": str(n)})
        for n in range(5000)
    ]
    started, used = time.perf_counter(), time.process_time()
    ranked = rank(merge(works), QUERIES, GOAL)
    seconds, used = time.perf_counter() - started, time.process_time() - used
    print(f"merging and ranking {len(ranked)} records: {seconds:.1f} s ({used:.1f} s of CPU); target 5 s")
    return seconds < 5


with tempfile.TemporaryDirectory() as home:
    os.environ["LABWRIGHT_HOME"] = home
    sys.exit(0 if all([time_collecting(), time_ranking()]) else 1)
