"""Shows a model the shapes and columns of data. The files are opened in the sandbox, by preview_script/."""

import shlex
from pathlib import Path

from labwright.core.files import read_text, write_text
from labwright.core.large_data import files_in
from labwright.llm import Rejected
from labwright.pipeline.tools.code_tools import CodeTools

# The sandbox has no Labwright, so the script's modules travel as arguments, each after those that it imports.
_MODULES = (
    "labwright.core.separators",
    "labwright.pipeline.tools.identifiers",
    *(f"labwright.pipeline.tools.preview_script.{name}" for name in ("tables", "values", "formats", "main")),
)
_LOADER = """\
import sys, types
for name in {names!r}:
    module = sys.modules[name] = types.ModuleType(name)
    exec(sys.argv.pop(1), vars(module))
exec(sys.argv.pop(1))
"""
_PACKAGES = {
    "python-calamine": (".xlsx", ".xlsm", ".xls", ".ods"),
    "openpyxl": (".xlsx", ".xlsm"),  # pandas' default, which the model's own code will use
    "pyarrow": (".parquet", ".pq"),
    "h5py": (".h5", ".hdf5", ".hdf", ".h5ad"),
    "netCDF4": (".nc", ".nc4"),
}


class Previewer:
    def __init__(self, code_tools: CodeTools) -> None:
        self._code_tools = code_tools

    async def preview(self, path: str = "data") -> str:
        """Describe a data file, or a folder of any size: shapes, columns, types, ranges and gaps. Reads CSV, Excel,
        JSON, Parquet, HDF5, NetCDF, NumPy and pickles, and installs the packages that they need. It withholds values
        that identify people: do not print those with other tools."""
        code_tools = self._code_tools
        present = {Path(name).suffix.lower() for name in (path, *files_in(code_tools.lab.data))}
        wanted = ["pandas", *(name for name, suffixes in _PACKAGES.items() if present.intersection(suffixes))]
        note = ""
        if lacking := [name for name in wanted if name not in code_tools.packages]:
            try:
                await code_tools.install_packages(lacking)
            except Rejected as reason:
                note = f"{reason}\n"
        place = shlex.quote(path.replace("\0", ""))
        script = f"python -I -X utf8 -c {shlex.join(_script_arguments())} {place}"
        return note + await code_tools.shell(
            f"if [ -e {place} ]; then {script}; else echo There is no such file.; fi", 400
        )

    async def opening(self) -> str:
        """Return the preview of all the given data, for a first prompt.

        It is stored, so that a resumed conversation starts with the same words.
        """
        file = self._code_tools.folder / "data_preview.md"
        if not file.exists():
            write_text(file, await self.preview())
        return read_text(file)


def _script_arguments() -> list[str]:
    """Return the loader's source, then that of each module of the preview script."""
    files = [Path(__file__).parents[3] / f"{name.replace('.', '/')}.py" for name in _MODULES]
    return [_LOADER.format(names=_MODULES[:-1]), *map(read_text, files)]
