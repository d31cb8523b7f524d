"""Recognises credentials: whole files by their name, place or content, and secrets pasted into other files."""

import codecs
import hashlib
import io
import json
import mmap
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath, PurePosixPath
from typing import BinaryIO

from labwright.core.env import variables
from labwright.core.errors import BadInput
from labwright.core.text import decode

Span = tuple[int, int]
Content = bytes | mmap.mmap

_SMALL_BYTES = 20_000
_SOURCE_BYTES = 2_000_000
_BINARY_BYTES = 50_000_000
_PIECE_BYTES = 2**22
_TAKE_OUT = "Take the secret out of it, or move the file out of the folder."

_PATHS = re.compile(
    r"""(?:^|/)(?:
        \.env(?:rc)?(?:[._\-\d ~][^/]*)? | \.flaskenv | [._]netrc | \.?renviron(?:\.\w+)?
      | \.(?:pypirc|npmrc|git-credentials|pgpass|my\.cnf|mylogin\.cnf|htpasswd|s3cfg|boto|vault-token|dockercfg)
      | \.(?:cdsapirc|ecmwfapirc|synapseconfig|databrickscfg|httr-oauth|authinfo|(?:bash|zsh|psql|mysql)_history)
      | \.(?:aws|ssh|kube|gnupg|azure|kaggle|secrets?|credentials) | \.config/(?:gcloud|gh|rclone)
      | \.docker/config\.json | \.?huggingface/(?:token|stored_tokens) | \.dvc/config\.local
      | id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*(?:\.pub|\.pem|\.key)? | kaggle\.json
      | pgpass\.conf | rclone\.conf | kubeconfig(?:\.ya?ml)?
      | \.?(?:secrets?|credentials)(?:\.local)?\.(?:toml|ya?ml|json|ini|cfg|conf)
      | (?:client_secret|service[-_]?account)[^/]*\.json | application_default_credentials\.json
      | [^/]+\.(?:p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate)
    )(?:/|\.(?:bak|old|orig|backup|save)$|~?$)""",
    re.VERBOSE | re.IGNORECASE,
)
_KEY_FILE_NAME = re.compile(r"(?:^|[._-]|api)(?:key|token|secret|password|passwd)(?:\.txt)?$", re.IGNORECASE)
_SECRET_FIELDS = {"private_key", "client_secret", "refresh_token", "access_token", "auths"}
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)(?:_|$)(?!.*(?:PATH|FILE|DIR|URL|ID|NAME)$)")

# Each begins with a literal, which lets the search skip ahead. The lookbehinds rule out the middle of a word.
_TOKENS = (
    rb"sk-(?<![\w-]sk-)(?:(?:ant|proj|or|svcacct|admin)-[\w-]{12,}|(?=[\w-]*\d)[\w-]*[A-Za-z0-9]{16}[\w-]*)",
    rb"sk_(?<!\wsk_)(?:live|test)_[A-Za-z0-9]{20,}",
    rb"gh(?<![A-Za-z_]gh)[pousr]_[A-Za-z0-9]{20,}",
    rb"github_pat_\w{20,}",
    rb"glpat-[\w-]{20,}",
    rb"gsk_(?<![A-Za-z_]gsk_)[A-Za-z0-9]{40,}",
    rb"hf_(?<!\whf_)(?=[a-z]*[A-Z\d])[A-Za-z0-9]{30,}",
    rb"xox[abeprs]-[\w-]{15,}",
    rb"xai-[A-Za-z0-9]{40,}",
    rb"npm_(?<![A-Za-z_]npm_)[A-Za-z0-9]{36}\b",
    rb"pypi-AgE[\w-]{40,}",
    rb"wandb_v1_\w{30,}",
    rb"hooks\.slack\.com/services/[\w/]{20,}",
    rb"AIza(?<![\w+/-]AIza)[\w-]{35}(?![\w+/-])",
    # The digit tells it from a peptide.
    rb"A[KS]IA(?<![\w+/]A[KS]IA)(?=[A-Z]{0,15}\d)[A-Z0-9]{16}(?![\w+/])",
    rb"ya29\.[\w-]{30,}",
    rb"eyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?P<pem>[\w\s+/=\\\"':,.#-]{16,16000}?)-----END",
)
_LINE_OF_A_KEY = re.compile(rb"\\[nr]|([\w+/=-]{8,})")
_SECRET_NAME = (
    rb"(?:(?i:api[_-]?(?:key|token)|(?:access|auth|bot|hf|github|refresh)[_-]?token|(?:secret|access)[_-]?key"
    rb"|(?:client|api|app)[_-]?secret|password|passwd)|TOKEN|SECRET)[\\\"'\]]{0,3}[ \t]*(?:[=:]|<-)[ \t]*"
)
_SECRET_VALUE = rb"(?![/~.$%<{])(?=[^\s\"']{0,100}\d)(?=[^\s\"']{0,100}[A-Za-z])([^\s\"'\\{}<>(),;]{8,500})"
_QUOTED = re.compile(_SECRET_NAME + rb"\\?[\"']" + _SECRET_VALUE + rb"\\?[\"']")
_UNQUOTED = re.compile(_SECRET_NAME + _SECRET_VALUE + rb"(?=\s|$)")
_IN_A_URL = re.compile(rb"://[\w.%-]{1,100}:(?![$%<{])([^\s/@\"'\\{}]{4,200})@[\w-]")
_CONFIGURATION = {"", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".properties", ".sh", ".sbatch", ".txt", ".md", ".log"}
_TABLES = {".csv", ".tsv", ".jsonl", ".ndjson"}


def is_credential_path(path: PurePath) -> bool:
    """Whether this name, or this place, is one where programs keep credentials."""
    return bool(_PATHS.search(path.as_posix()))


class Secrets:
    """Finds tokens of well-known shapes, private keys, passwords in settings, and the keys that this process holds."""

    def __init__(self) -> None:
        held = [value for name, value in variables().items() if _is_held_secret(name.upper(), value)]
        literals = [re.escape(value.encode(errors="replace")) for value in sorted(held, key=len, reverse=True)]
        self._tokens = re.compile(b"|".join([*literals, *_TOKENS]))
        self._numbers: dict[bytes, int] = {}

    def is_credential(self, path: Path) -> bool:
        """Whether a file's content shows it to be nothing but a credential."""
        if path.stat().st_size > _SMALL_BYTES:
            return False
        try:
            content = path.read_bytes()
            text = (content.decode() if content.isascii() else decode(content, path)).strip()
        except BadInput:
            return False
        name, first_line = path.name.lower(), text.partition("\n")[0]
        if name.endswith(".env") or name == "credentials":
            # Ecologists and acousticians give tables the ending .env too.
            return "=" in text or "\n" not in text
        if re.match(r"-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File", text) or "Secret access key" in first_line:
            return True
        if path.suffix.lower() in (".pem", ".key") and "PRIVATE KEY-----" in text:
            return True
        if _KEY_FILE_NAME.search(name) and re.fullmatch(r"(?=.*[A-Za-z])(?=.*[\d_-])[^\s,;]{12,}", text):
            return True
        if text.startswith("{"):
            with suppress(ValueError, RecursionError):
                return any(value and field in _SECRET_FIELDS for field, value in json.loads(text).items())
        return bool(self._tokens.fullmatch(text.encode()))

    def are_in(self, path: Path) -> bool:
        """Whether a file holds a secret to mask. One that holds a secret and cannot be masked is refused."""
        _refuse_packed_credentials(path)
        with _mapped(path) as content:
            return self._are_in(content, path)

    def hash_if_clean(self, path: Path) -> str | None:
        """Return a file's hash, or None if it holds a secret to mask. One pass does both, however large it is."""
        _refuse_packed_credentials(path)
        if path.stat().st_size <= _BINARY_BYTES:
            with _mapped(path) as content:
                return None if self._are_in(content, path) else hashlib.sha256(content).hexdigest()
        digest, tail = hashlib.sha256(), b""
        with path.open("rb") as file:
            start = file.read(8000)
            file.seek(0)
            is_text, is_doubtful = not _is_binary(start), bool(_utf16(start))
            while piece := file.read(_PIECE_BYTES):
                digest.update(piece)
                if is_text and not is_doubtful:
                    is_doubtful, tail = bool(self._tokens.search(tail + piece)), piece[-_SMALL_BYTES:]
        return None if is_doubtful and self.are_in(path) else digest.hexdigest()

    def _are_in(self, content: Content, path: Path) -> bool:
        if not _is_binary(content):
            return bool(self._find(content, path))
        if len(content) <= _BINARY_BYTES and self._tokens.search(content):
            raise BadInput(f"{path} holds a key or a token, and is no text in which that could be masked.", _TAKE_OUT)
        return False

    def copy_masked(self, path: Path, target: Path) -> None:
        """Copy a file with each secret overwritten by a mask of its length. Equal secrets get equal masks."""
        target.parent.mkdir(parents=True, exist_ok=True)
        with _mapped(path) as content, target.open("wb") as copy:
            self._write_masked(content, path, copy)
        target.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)

    def mask(self, text: str) -> str:
        """Mask the secrets in what a person typed, as in a Markdown file."""
        copy = io.BytesIO()
        self._write_masked(text.encode(errors="surrogatepass"), Path("typed.md"), copy)
        return copy.getvalue().decode(errors="surrogatepass")

    def _write_masked(self, content: Content, path: Path, copy: BinaryIO) -> None:
        with memoryview(content) as view:
            encoding, done = _utf16(content), 0
            for start, end in self._find(content, path):
                start = max(start, done)
                if end > start:
                    number = self._numbers.setdefault(content[start:end], len(self._numbers) + 1)
                    length = (end - start) // (2 if encoding else 1)
                    copy.write(view[done:start])
                    copy.write(f"REDACTED{number}".ljust(length, "x")[-length:].encode(encoding or "ascii"))
                    done = end
            copy.write(view[done:])

    def _find(self, content: Content, path: Path) -> list[Span]:
        if encoding := _utf16(content):
            # Secrets are ASCII, so the low byte of each character is enough.
            low_bytes = content[2 if encoding == "utf-16-le" else 3 :: 2]
            return sorted((2 + 2 * start, 2 + 2 * end) for start, end in self._spans(low_bytes, path))
        return sorted(self._spans(content, path))

    def _spans(self, content: Content, path: Path) -> Iterator[Span]:
        for match in self._tokens.finditer(content):
            if match["pem"]:
                yield from (line.span() for line in _LINE_OF_A_KEY.finditer(content, *match.span("pem")) if line[1])
            else:
                yield match.span()
        # In data, a field called "password" may be what is studied.
        suffix = path.suffix.lower()
        if suffix not in _TABLES and len(content) <= (_SMALL_BYTES if suffix in (".json", ".txt") else _SOURCE_BYTES):
            # In a program, a value without quotes is a variable.
            for pattern in (_QUOTED, _IN_A_URL, _UNQUOTED) if suffix in _CONFIGURATION else (_QUOTED, _IN_A_URL):
                yield from (match.span(1) for match in pattern.finditer(content))


def _is_binary(content: Content) -> bool:
    # A PDF stays valid if its length does not change.
    return b"\0" in content[:8000] and not _utf16(content) and content[:5] != b"%PDF-"


def _refuse_packed_credentials(path: Path) -> None:
    if packed := next((name for name in _packed_names(path) if is_credential_path(PurePosixPath(name))), None):
        raise BadInput(f"{path} holds {packed}, which is a credential.", _TAKE_OUT)


def _is_held_secret(name: str, value: str) -> bool:
    if not _SECRET_VARIABLE.search(name) or len(value) < 12 or value.startswith(("/", "~", ".")):
        return False
    # PRIMARY_KEY=participant_number names a column.
    return "API" in name or "KEY" not in name or any(character.isdigit() for character in value)


def _utf16(content: Content) -> str | None:
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(content[:2])


@contextmanager
def _mapped(path: Path) -> Iterator[Content]:
    with path.open("rb") as file:
        if path.stat().st_size <= _SOURCE_BYTES:
            yield file.read()
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield content


def _packed_names(path: Path) -> list[str]:
    """List the names in an archive. A tar must be unpacked to list it, so only a small one is."""
    with suppress(Exception):  # a damaged archive is the study's to report
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.namelist()
        if {".tar", ".tgz"} & set(path.suffixes[-2:]) and path.stat().st_size <= _BINARY_BYTES:
            with tarfile.open(path) as tar:
                return tar.getnames()
    return []
