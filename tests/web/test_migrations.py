"""The web database that the released Labwright wrote migrates whole, on SQLite and on PostgreSQL."""

import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest
from support.command import read_json
from support.forms import submit
from support.postgres import postgres
from support.website import Site

ARCHIVE = Path(__file__).parents[1] / "data" / "released" / "240b451.tar.xz"
TABLES = [f"web_{name}" for name in ("user", "providerkey", "apitoken", "run", "job")]
FIRST_SCHEMA = """
from pathlib import Path
from labwright.web.startup import _database, call_command, configure
configure(DATABASES={"default": _database(1, Path())})
call_command("migrate", "web", "0001")
"""


def rows(database, table, columns="*"):
    cursor = database.execute(f"select {columns} from {table} order by id")
    return ", ".join(f'"{column[0]}"' for column in cursor.description), cursor.fetchall()


def add_a_deactivated_user(database):
    """With a run whose link was closed, and would have opened again with the account."""
    database.executescript("""
        create temp table them as select * from web_user limit 1;
        create temp table theirs as select * from web_run limit 1;
        update them set id = 99, username = 'gone', is_active = 0;
        update theirs set id = hex(zeroblob(16)), owner_id = 99, share_key = 'closed';
        insert into web_user select * from them;
        insert into web_run select * from theirs;
    """)


def copy_to_postgres(source, target, url):
    """The release's rows, in the tables that the release makes there."""
    subprocess.run([sys.executable, "-c", FIRST_SCHEMA], env=os.environ | {"DATABASE_URL": url}, check=True)
    for table in ("web_installation", *TABLES):
        columns, found = rows(source, table)
        with target.cursor().copy(f"copy {table} ({columns}) from stdin") as copy:
            for row in found:
                copy.write_row(row)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_every_row_is_kept_and_a_link_gives_the_paper_alone(kind, tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(tmp_path, (member for member in archive if member.name.startswith("site/")))
    known, variables = read_json(tmp_path / "site/user.json"), {}
    with ExitStack() as stack:
        file = tmp_path / "site/home/web/labwright.sqlite3"
        database = released = stack.enter_context(closing(sqlite3.connect(file, isolation_level=None)))
        add_a_deactivated_user(released)
        if kind == "postgresql":
            url = variables["DATABASE_URL"] = stack.enter_context(postgres())
            database = stack.enter_context(psycopg.connect(url, autocommit=True))
            copy_to_postgres(released, database, url)
        before = {table: rows(database, table) for table in TABLES}
        assert all(before[table][1] for table in ("web_user", "web_providerkey", "web_run", "web_job"))
        columns, runs = before["web_run"]
        before["web_run"] = columns, [tuple(None if cell == "closed" else cell for cell in run) for run in runs]

        site = stack.enter_context(Site(tmp_path / "site", variables, ["--runs", "0"]))

        assert {table: rows(database, table, columns) for table, (columns, _) in before.items()} == before
        assert rows(database, "web_installation", "format_version")[1] == [(2,)]
        submit(user := site.stranger(), "/login/", username=known["username"], password=known["password"])
        assert any(key["usable"] for key in user.call("GET", "/api/account")["keys"])
        reader, shared = site.stranger(), f"/api/runs/{known['shared']}"
        assert "The mean loss is" in reader.get(f"/runs/{known['shared']}/", follow_redirects=True).text
        assert [entry["name"] for entry in reader.call("GET", f"{shared}/files")["entries"]] == [
            *("code", "deliverables", "trials")
        ]
        assert reader.get(f"{shared}/file?path=deliverables/reviews.md").status_code == 404
