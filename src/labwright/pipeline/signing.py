"""Signs a paper: reads the user's front matter, and prints a finished run's paper again with it."""

import json
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.files import hash_files, read_text, write_json
from labwright.core.front_matter import FrontMatter, read_front_matter
from labwright.core.manifest import MANIFEST_FILE
from labwright.paper.publish import write_paper
from labwright.paper.typesetter import missing_characters
from labwright.pipeline.deliverables import keep_files, replacing
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import published_paper
from labwright.sandbox import collect

_SIGNED = ("paper.pdf", "paper_final.md", "paper.tex", "paper.html")


def read_signature(path: Path) -> FrontMatter:
    """Read a file of front matter, and check that it can be printed."""
    return require_printable(read_front_matter(path), str(path))


def require_printable(front: FrontMatter, where: str) -> FrontMatter:
    """Return the front matter, or raise BadInput if no font has one of its letters."""
    if missing := sorted(missing_characters(front.model_dump_json())):
        raise BadInput(
            f"No font on this machine has {' '.join(missing[:12])}, which {where} uses.",
            "Install one that does, such as fonts-noto-cjk for Chinese.",
        )
    return front


def sign(run: History) -> str:
    """Print deliverables/paper.* with the front matter of the run's state, and save that. The caller holds the run.

    Returns a notice of any files that the user had changed, and that were set aside.
    """
    sealed, delivered = json.loads(read_text(run.root / MANIFEST_FILE)), run.folder.deliverables
    before = hash_files(delivered)
    with replacing(delivered, run.root) as new:
        write_paper(published_paper(run), new)
        # Only these join the manifest: sealing it anew would hide a change to any other.
        signed = {name: digest for name, digest in hash_files(new).items() if name in _SIGNED or name not in before}
        changed = (name for name in _SIGNED if name in before and before[name] != sealed.get(f"deliverables/{name}"))
        kept = keep_files(run.root, map(Path, changed))
        for name in before.keys() - signed.keys():
            (new / name).unlink(missing_ok=True)
            collect(delivered / name, new / name)
    run.folder.save()
    write_json(run.root / MANIFEST_FILE, sealed | {f"deliverables/{name}": digest for name, digest in signed.items()})
    return kept
