"""An earlier version, read as the finished run that it was."""

import json
import re
from pathlib import Path

from labwright.core.files import read_text
from labwright.core.manifest import MANIFEST_FILE, current_hashes
from labwright.core.run_folder import RunFolder, Visit
from labwright.pipeline.history import History, T
from labwright.pipeline.revision.versions import REPLACED, kept_at
from labwright.pipeline.stages.analysis.outputs import Findings


class EarlierVersion(History):
    def __init__(self, root: Path, version: int) -> None:
        self.kept = kept_at(root.resolve(), version)
        folder = RunFolder(root, RunFolder.open(self.kept).state)
        folder.deliverables = self.kept / "deliverables"
        # The first update since then has put away the inputs as they were.
        archives = sorted(self.kept.parent.glob("*/inputs"), key=lambda path: path.parent.name.zfill(9))
        later = (path for path in archives if path.parent.name.isdecimal() and int(path.parent.name) >= version)
        folder.inputs = next(later, folder.inputs)
        super().__init__(folder)

    def place(self, name: str) -> str:
        """Translate a path as it was when this version finished into the file's path now."""
        top, slash, rest = name.partition("/")
        if top in REPLACED:
            return f"{self.kept.relative_to(self.root).as_posix()}/{name}"
        if top == "inputs":
            top = self.folder.inputs.relative_to(self.root).as_posix()
        if re.fullmatch(r"stage-\d\d", top):
            stage = int(top[-2:])
            top = self.folder.path(Visit(stage=stage, version=self.state.versions[stage])).name
        return top + slash + rest

    def hashes(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return the hashes in this version's manifest, and those that the same files have now."""
        manifest = dict(json.loads(read_text(self.kept / MANIFEST_FILE)))
        sealed = {self.place(name): digest for name, digest in manifest.items()}
        return sealed, {name: digest for name, digest in current_hashes(self.folder).items() if name in sealed}

    def _output(self, visit: Visit, kind: type[T]) -> T:
        return self.cached(("placed", visit.stage, visit.version), lambda: self._with_figures_placed(visit, kind))

    def _with_figures_placed(self, visit: Visit, kind: type[T]) -> T:
        output = super()._output(visit, kind)
        for figure in output.analysis.evidence.figures.values() if isinstance(output, Findings) else ():
            figure.path = self.place(figure.path)
        return output
