"""A run's files, as a browser or a program asks for them."""

import io
import os
import pickle
import re
import zipfile

import openpyxl
import pytest
from django.http import Http404
from PIL import Image
from support.command import labwright
from support.hostile_files import hostile_files, png, write_files
from support.study import write_pdf

from labwright.web.viewer.files import find, open_file, open_folder

ELSEWHERE = "http://127.0.0.1:9"
"""Only ever text here: no browser reads these files."""


def preview(member, run, path):
    reply = member.get(f"/runs/{run}/files/preview/", params={"path": path})
    assert reply.status_code == 200, reply.text
    return reply.text


def test_nothing_outside_the_run_can_be_reached(site, member, tmp_path):
    secret = write_files(tmp_path / "outside", {"secret.txt": "CANARY"}) / "secret.txt"
    run = site.adopt(member, write_files(tmp_path / "run", {"own/a.txt": "mine"}))
    folder = site.folder(run)
    (folder / "link.txt").symlink_to(secret)
    (folder / "door").symlink_to(secret.parent)
    (folder / "own" / os.fsdecode(b"\xff.txt")).write_bytes(b"odd")
    os.mkfifo(folder / "pipe")

    climb = os.path.relpath(secret, folder)
    for path in (
        climb,
        f"own/../{climb}",
        str(secret),
        "link.txt",
        "door",
        "door/secret.txt",
        "pipe",
        "a\0",
        "n" * 300,
    ):
        for route in ("/api/runs/{}/file", "/api/runs/{}/files", "/runs/{}/files/", "/runs/{}/files/preview/"):
            reply = member.get(route.format(run), params={"path": path})
            assert (reply.status_code, "CANARY" in reply.text) == (404, False), (route, path)

    kinds = {entry["name"]: entry["type"] for entry in member.call("GET", f"/api/runs/{run}/files")["entries"]}
    assert kinds == {"own": "folder", "door": "other", "link.txt": "other", "pipe": "other"}
    assert "mine" in member.get(f"/runs/{run}/files/?path=own/a.txt").text
    with zipfile.ZipFile(io.BytesIO(member.get(f"/api/runs/{run}/archive").content)) as archive:
        assert sorted(filter(None, map(archive.read, archive.namelist()))) == [b"mine", b"odd"]


@pytest.mark.parametrize("swapped", ["own", "own/a.txt"])
def test_a_link_made_after_the_lookup_is_not_followed(tmp_path, swapped):
    root = write_files(tmp_path / "run", {"own/a.txt": "mine", "own/inner/b.txt": ""})
    outside = write_files(tmp_path / "outside", {"own/a.txt": "CANARY", "own/inner/b.txt": ""})
    file, folder = find(root, "own/a.txt"), find(root, "own/inner")

    (root / swapped).rename(tmp_path / "moved")
    (root / swapped).symlink_to(outside / swapped)

    with pytest.raises(Http404):
        open_file(file)
    if swapped == "own":
        with pytest.raises(Http404), open_folder(folder):
            pass


def test_hostile_files_are_sent_harmlessly(site, member, tmp_path):
    name = 'a"b\r\nSet-Cookie: <c>.txt'
    run = site.adopt(member, write_files(tmp_path, hostile_files(ELSEWHERE) | {name: "x"}))

    def headers(path, **more):
        found = member.get(f"/api/runs/{run}/file", params={"path": path, **more}).headers
        assert found["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
        assert found["X-Content-Type-Options"] == "nosniff"
        return found["Content-Type"], found["Content-Disposition"]

    assert headers("page.html")[0].startswith("text/plain")
    assert headers("drawing.svg") == ("image/svg+xml", 'attachment; filename="drawing.svg"')
    assert headers("plots/a b.png") == ("image/png", 'inline; filename="a b.png"')
    assert headers(name, download=True)[1] == 'attachment; filename="a_b__Set-Cookie_ _c_.txt"'
    assert "<c>" not in member.get(f"/runs/{run}/files/", params={"path": name}).text


def test_hostile_files_are_shown_harmlessly(site, member, tmp_path):
    run = site.adopt(member, write_files(tmp_path, hostile_files(ELSEWHERE)))

    shown = preview(member, run, "notes.md").partition('<div class="prose written">')[2]
    assert "<h2>Notes</h2>" in shown
    assert re.findall(r' src="([^"]*)"', shown) == [f"/api/runs/{run}/file?path={p}" for p in ("plots/a%20b.png", "x")]
    assert set(re.findall(r' ([\w-]+)="', shown)) <= {"src", "alt", "rel", "tabindex"}
    assert set(re.findall(r"<(\w+)", shown)) <= {"h2", "p", "img", "a", "table"}
    assert "&lt;script&gt;" in preview(member, run, "page.html")
    assert "<td>&lt;img" in preview(member, run, "cells.csv")


@pytest.fixture(scope="module")
def run(site, member, tmp_path_factory):
    """A run with files of many kinds."""
    place = tmp_path_factory.mktemp("kinds")

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(site.place / "unpickled"),)

    book = openpyxl.Workbook()
    for number in range(300):
        book.active.append([f"row{number}", number])
    book.save(workbook := io.BytesIO())
    files = {
        "long.tsv": "a\tb\n" + "".join(f"row{number}\t1\n" for number in range(1, 300)),
        "long.xlsx": workbook.getvalue(),
        "saved.CSV": "größe;b\r\n\r\n1,5;2\r\n".encode("utf-16"),
        "long.log": "é" * 400_000 + "END",
        "line.json": '{"a": [1]}',
        "model.pkl": pickle.dumps(Trap()),
        "broken.pdf": "%PDF-",
        "broken.xlsx": png(),
        "tags.md": "<div>" * 40_000,
        "unfolding.md": f"[a]: /{'x' * 40_000}\n\n" + "[a] " * 1000,
    }
    folder = write_files(place, files)
    write_pdf(folder / "real.pdf")
    return site.adopt(member, folder)


@pytest.mark.parametrize("name", ["long.tsv", "long.xlsx"])
def test_a_long_table_shows_its_first_rows(member, run, name):
    shown = preview(member, run, name)
    assert "<td>row200</td>" in shown
    assert "row201" not in shown
    assert "The first 200 rows" in shown


def test_a_tables_encoding_and_separator_are_found(member, run):
    assert re.findall(r"<t[hd]\b[^>]*>([^<]*)", preview(member, run, "saved.CSV")) == ["größe", "b", "1,5", "2"]


def test_a_long_text_is_cut_between_characters(member, run):
    assert preview(member, run, "long.log").count("é") == 250_000


def test_json_on_one_line_is_indented(member, run):
    assert preview(member, run, "line.json").count('class="line"') == 5


def test_a_pickle_is_not_loaded(site, member, run):
    assert "no preview" in preview(member, run, "model.pkl")
    assert not (site.place / "unpickled").exists()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("broken.pdf", "damaged"),
        ("broken.xlsx", "damaged"),
        ("tags.md", "past the limit"),
        ("unfolding.md", "too complex"),
    ],
)
def test_a_file_that_cannot_be_shown_says_why(member, run, name, reason):
    assert reason in preview(member, run, name)


def test_a_pdf_is_shown_as_pictures_of_its_pages(member, run):
    assert "path=real.pdf&amp;page=1" in preview(member, run, "real.pdf")
    page = Image.open(io.BytesIO(member.get(f"/api/runs/{run}/file?path=real.pdf&page=1").content))
    assert page.convert("L").getextrema() == (0, 255)
    assert member.get(f"/api/runs/{run}/file?path=real.pdf&page=9").status_code == 400


def test_a_folder_of_5000_files_comes_a_page_at_a_time(site, member, tmp_path):
    run = site.adopt(member, tmp_path)
    write_files(site.folder(run), {f"many/{number}.txt": "" for number in range(5000)})

    last = member.call("GET", f"/api/runs/{run}/files?path=many&start=4800")
    assert (last["total"], last["next"], last["entries"][-1]["name"]) == (5000, None, "4999.txt")
    assert ".txt" not in member.get(f"/runs/{run}/files/").text
    deep = member.get(f"/runs/{run}/files/?path=many/4321.txt").text
    assert deep.count("data-preview=") == 201
    assert 'path=many/4321.txt" aria-current="true"' in deep


def test_the_zip_of_a_run_verifies(site, member, finished_run, tmp_path):
    run = site.adopt(member, finished_run)

    reply = member.get(f"/api/runs/{run}/archive")
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        archive.extractall(tmp_path)

    assert reply.headers["Transfer-Encoding"] == "chunked"
    result = labwright("verify", tmp_path / "momentum_in_a_bowl")
    assert result.returncode == 0, result.stdout + result.stderr
