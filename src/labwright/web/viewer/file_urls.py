"""The URLs at which a browser finds the files of a folder."""

from dataclasses import dataclass
from urllib.parse import quote

from labwright.web.viewer.markdown import path_under_root


@dataclass(frozen=True)
class FileUrls:
    """Makes the URLs of one folder's files. An exported site overrides the methods."""

    page: str
    """The page that has the tree, ending in a slash. Its fragments lie at tree/ and preview/ below it."""
    file: str
    """The operation that sends a file."""

    def locate(self, folder: str, address: str) -> str | None:
        """Return the path that an address means in a Markdown file of this folder."""
        return path_under_root(folder, address)

    def link(self, path: str) -> str:
        return f"{self.page}?path={quote(path)}"

    def folder(self, path: str, start: int = 0) -> str:
        return f"{self.page}tree/?path={quote(path)}&start={start}"

    def preview(self, path: str) -> str:
        return f"{self.page}preview/?path={quote(path)}"

    def raw(self, path: str) -> str:
        return f"{self.file}?path={quote(path)}"

    def download(self, path: str) -> str:
        return f"{self.raw(path)}&download=true"

    def pdf_page(self, path: str, number: int) -> str:
        """Return the URL of a PDF's page as an image. Empty if there is none to be had."""
        return f"{self.raw(path)}&page={number}"


def run_file_urls(key: str) -> FileUrls:
    return FileUrls(f"/runs/{key}/files/", f"/api/runs/{key}/file")
