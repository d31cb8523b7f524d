"""A real `labwright serve` on a free port, and its users as HTTP clients."""

import itertools
import os
import re
import shutil
import sqlite3
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path

import httpx2
from support.command import command

MODEL = "anthropic:claude-opus-5-5"
PASSWORD = "correct horse battery"
_names = (f"user{number}" for number in itertools.count(1))


def until(found, seconds=300, pause=0.05):
    """What `found` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


class Member(httpx2.Client):
    """One visitor, with cookies and the header against forgery, as a browser would send them."""

    def __init__(self, url):
        super().__init__(base_url=url, timeout=120, trust_env=False, event_hooks={"request": [self._sign]})
        self.name = None

    def _sign(self, request):
        request.headers.setdefault("X-CSRFToken", self.cookies.get("labwright_csrf", ""))

    def join(self, link):
        self.name = next(_names)
        self.get(link)
        reply = self.post(link, data={"username": self.name, "password1": PASSWORD, "password2": PASSWORD})
        assert reply.status_code == 302, reply.text
        return self

    def call(self, method, path, **options):
        """The JSON of a request that must succeed."""
        reply = self.request(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def at_rest(self, path):
        """The run at this address of the API, once it has stopped working."""
        return until(lambda: (run := self.call("GET", path))["status"] not in ("queued", "running") and run, pause=0.2)


class Site:
    """`with Site(folder, variables) as site`. Sign-up is open unless the variables say otherwise."""

    def __init__(self, place, variables=None, options=(), program=None):
        self.place, self.home, self.log = Path(place), Path(place, "home"), Path(place, "server.log")
        self.options, self.program, self.port = options, program or command(), 0
        self.variables = os.environ | {"LABWRIGHT_HOME": str(self.home), "LABWRIGHT_SERVER_SIGNUP": "open"}
        self.variables |= {"LABWRIGHT_SERVER_SIGNUPS_PER_HOUR": "10000"} | (variables or {})
        self._admin = self.process = None
        if not self.home.exists():
            self.home.mkdir(parents=True)
            # Built environments are shared with the other tests.
            built = Path(os.environ["LABWRIGHT_HOME"], "environments")
            built.mkdir(parents=True, exist_ok=True)
            (self.home / "environments").symlink_to(built)

    def launch(self, *arguments):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [*self.program, *map(str, arguments)],
                cwd=self.place,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self):
        """After a stop or a kill, it comes back on the same port."""
        before = len(self.printed())
        self.process = self.launch("serve", "--port", self.port, *self.options)

        def address():
            assert self.process.poll() is None, self.printed()
            return re.search(r"Labwright is at (http://[\d.]+:(\d+))/", self.printed()[before:])

        self.url, self.port = until(address).groups()
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    def printed(self):
        return self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""

    def stranger(self):
        return Member(self.url)

    def member(self):
        return self.stranger().join("/signup/")

    def admin(self):
        self._admin = self._admin or self.stranger().join(re.findall(r"/join/[\w-]+/", self.printed())[-1])
        return self._admin

    def sql(self, statement, *values):
        """For a site on SQLite."""
        with closing(sqlite3.connect(self.home / "web" / "labwright.sqlite3", timeout=20)) as database, database:
            return database.execute(statement, values).fetchall()

    def folder(self, run_id):
        return next(self.home.glob(f"web/users/*/*/{run_id}"))

    def adopt(self, member, folder, **fields):
        """Give a member a copy of a folder as a run of their own, as if this site had made it. It returns the id."""
        run_id = uuid.uuid4()
        ((owner,),) = self.sql("select id from web_user where username = ?", member.name)
        row = {"id": run_id.hex, "owner_id": owner, "kind": "research", "title": "A question", "status": "done"}
        row |= {"created": "2026-01-01 00:00:00", "model": MODEL, "imported": 0, "published": 0, "waiting": 0}
        row |= dict.fromkeys(("task", "agent", "stage", "message"), "")
        row |= dict.fromkeys(("model_calls", "unpriced_calls", "priced_usd", "counted", "size"), 0) | fields
        shutil.copytree(folder, self.home / "web/users" / str(owner) / row["kind"] / str(run_id), symlinks=True)
        self.sql(f"insert into web_run ({', '.join(row)}) values ({', '.join('?' * len(row))})", *row.values())
        return str(run_id)
