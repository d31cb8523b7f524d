"""Works out how to give a job a folder while hiding some paths under it."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

_MOST_ONE_BY_ONE = 50
_JOBS_OWN = ("/tmp", "/dev/shm")


def mount_options(readable: Sequence[Path], writable: Sequence[Path], hidden: Collection[Path]) -> list[str | Path]:
    """Return bubblewrap's options that mount these paths and cover the hidden ones.

    Outer paths come first, so that the option for an inner one prevails.
    """
    named = dict.fromkeys(readable, "--ro-bind") | dict.fromkeys(writable, "--bind")
    # A link inside a given folder is there already, and its target is given under its own name.
    given = {
        path: how for path, how in named.items() if path == path.resolve() or named.keys().isdisjoint(path.parents)
    }
    # A path that is spelt through a link shows the hidden ones under that spelling too.
    places = given | {
        path / secret.relative_to(real): "hide"
        for path in given
        for real in [path.resolve()]
        for secret in hidden
        if secret.is_relative_to(real)
    }
    words: list[str | Path] = []
    last: list[str | Path] = []
    for path, how in sorted(places.items()):
        if how == next((places[parent] for parent in path.parents if parent in places), None):
            continue
        if path.is_symlink() and path.is_file() and path.resolve() in given:
            words += ["--symlink", path.resolve(), path]  # a program finds its package by following its link
        elif how != "hide":
            words += [how, path, path]
        elif path.is_dir():
            words += ["--tmpfs", path]
            last += ["--remount-ro", path]
        else:
            words += ["--ro-bind", "/dev/null", path]
    return words + last


def split_around_hidden(paths: Sequence[Path], hidden: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """Split paths into subtrees that hold nothing hidden, since Landlock can only grant access.

    Return those subtrees, and the folders that had to be split.
    """
    above = {parent for secret in hidden for parent in secret.parents}
    whole, split = [], []
    pending = [path.resolve() for path in paths]
    while pending:
        if (path := pending.pop()) in hidden:
            continue
        if path in above:
            split.append(path)
            pending += [child for child in path.iterdir() if not child.is_symlink()]
        else:
            whole.append(path)
    return whole, split


def fewest_mounts(files: Mapping[str, Path]) -> tuple[list[Path], list[Path], set[Path]]:
    """Choose how to give a job these files, and no others: one by one, or as the folder in which they have these names.

    Return the paths to give, those under them to hide, and the folders that are shown.
    """
    by_top: dict[str, set[Path]] = defaultdict(set)
    for name, path in files.items():
        by_top[str(path).removesuffix(f"/{name}")].add(path)
    given: list[Path] = []
    hidden: list[Path] = []
    shown: set[Path] = set()
    for top, own in ((Path(top), own) for top, own in by_top.items()):
        if len(own) > _MOST_ONE_BY_ONE and not any(Path(place).is_relative_to(top) for place in _JOBS_OWN):
            parents = {path.parent for path in own}
            folders = {above for path in parents for above in (path, *path.parents) if above.is_relative_to(top)}
            found = {Path(entry) for folder in folders for entry in os.scandir(folder) if not entry.is_symlink()}
            if len(others := found - own - folders) < len(own):
                given.append(top)
                hidden += others
                shown |= folders
                continue
        given += own
    return given, hidden, shown
