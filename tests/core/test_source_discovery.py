"""A literature source is one file, from which the settings learn of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import labwright
from labwright.core.source_discovery import declared_sources
from labwright.literature.sources.client import SOURCES

NEW_SOURCE = """
from labwright.literature.sources.source import LiteratureSource, Page, SourceRequest

class Shelf(LiteratureSource):
    label = "The Shelf"
    url = "http://127.0.0.1:1"
    interval = 1

    def search(self, query, size):
        return SourceRequest("/find", {"q": query})

    def by_title(self, title):
        return self.search(title, 10)

    def read(self, content):
        return Page()
"""
SHOW = """
from labwright.core.settings import load_settings
from labwright.literature.sources.client import LABELS
settings = load_settings({"offline": False})
print(settings.services[-1], settings.service_urls["shelf"], LABELS["shelf"])
"""


def test_what_is_read_from_a_sources_text_is_what_its_class_says():
    declared = {name: (source.url, source.variable) for name, source in declared_sources().items()}

    assert declared == {source.name: (source.url, source.variable) for source in SOURCES.values()}


def test_one_new_file_adds_a_source_and_its_setting(tmp_path):
    package = shutil.copytree(Path(labwright.__file__).parent, tmp_path / "labwright")
    (package / "literature/sources/shelf.py").write_text(NEW_SOURCE)
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "LABWRIGHT_SHELF_URL": "http://127.0.0.1:2"}

    shown = subprocess.run([sys.executable, "-c", SHOW], env=variables, capture_output=True, text=True, check=False)

    assert shown.stdout == "shelf http://127.0.0.1:2 The Shelf\n", shown.stderr
