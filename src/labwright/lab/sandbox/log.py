"""A log of bounded size."""

from pathlib import Path

KEPT = 256 * 1024


class Log:
    """Writes the head as it comes, so that a running job can be followed, and the tail on closing."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._tail = bytearray()
        self.printed = 0

    def write(self, chunk: bytes) -> None:
        room = max(0, KEPT - self.printed)
        self._file.write(chunk[:room])
        self._tail += chunk[room:]
        del self._tail[:-KEPT]
        self.printed += len(chunk)

    def close(self) -> None:
        if self.printed > 2 * KEPT:
            self._file.write(f"\n[{self.printed - 2 * KEPT} bytes left out]\n".encode())
        self._file.write(self._tail)
        self._file.close()
