"""Reads a paper that was written elsewhere: its sentences, tables and citations, each with its place."""

from labwright.manuscripts.passages import Citing
from labwright.manuscripts.reader import Manuscript, read_manuscript

__all__ = ["Citing", "Manuscript", "read_manuscript"]
