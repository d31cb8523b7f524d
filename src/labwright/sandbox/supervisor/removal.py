"""Removes trees that sandboxed code wrote."""

# Every trial removes a dozen folders, and pathlib would double the time.
# ruff: noqa: PTH101, PTH104, PTH106, PTH108

import os
from pathlib import Path


def remove_tree(path: Path) -> None:
    """Remove a tree, file or link, whatever its permissions and depth. No link is followed; missing is fine."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    pending = [top := str(path)]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            try:
                os.rmdir(entry)
            except OSError:  # It is not empty. Moved to the top, no path in it is longer than the system allows.
                os.chmod(entry, 0o700)
                pending.append(f"{top}{os.sep}{os.urandom(8).hex()}")
                os.rename(entry, pending[-1])
        if folder != top:
            os.rmdir(folder)
    path.rmdir()
