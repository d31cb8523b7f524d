"""Makes a process ready to use the web app: secrets, Django, and a database of this release's format."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django
from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from filelock import FileLock

from labwright.core.env import variables
from labwright.core.errors import BadInput
from labwright.core.files import read_text, write_text
from labwright.web import django_settings
from labwright.web.config import web_home, web_settings

FORMAT_VERSION = 2


def configure(**particular: Any) -> None:
    """Set Django up, which is enough to render templates. It touches no file and no database."""
    common = {name: value for name, value in vars(django_settings).items() if name.isupper()}
    settings.configure(**common | particular)
    django.setup()


def start(connections: int = 20) -> None:
    """Load the secrets, set Django up, and migrate the database."""
    public = urlsplit(web_settings().url or "")
    try:
        web_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(web_home() / "start.lock").acquire()
    except OSError as error:
        raise BadInput(f"{web_home()} cannot be written to: {error.strerror}.", "Set LABWRIGHT_HOME.") from error
    with lock:
        configure(
            DATABASES={"default": _database(connections, web_home())},
            SECRET_KEY=_secret("secret_key", secrets.token_urlsafe(50)),
            FILE_UPLOAD_TEMP_DIR=web_home() / "uploads",
            ENCRYPTION_KEYS=_encryption_keys(),
            ALLOWED_HOSTS=["127.0.0.1", "localhost", "[::1]", *filter(None, [public.hostname])],
            CSRF_TRUSTED_ORIGINS=[f"{public.scheme}://{public.netloc}"] if public.netloc else [],
            SESSION_COOKIE_SECURE=public.scheme == "https",
            CSRF_COOKIE_SECURE=public.scheme == "https",
        )
        try:
            _migrate()
            _require_owners()
        except DatabaseError as error:
            raise BadInput(f"The database cannot be used: {str(error).strip()}", "Check DATABASE_URL.") from error
        finally:
            connection.close()


def read_database_of(home: Path) -> None:
    """Set Django up to read the database of the server whose home this is. It may be running: nothing is migrated."""
    database = _database(1, home)
    if database["ENGINE"].endswith("sqlite3") and not Path(database["NAME"]).is_file():
        raise BadInput(f"The database of the server in {home} is not found.", "Set DATABASE_URL as for the server.")
    configure(DATABASES={"default": database})


def _secret(name: str, fresh: str) -> str:
    path = web_home() / name
    if not path.exists():
        write_text(path, fresh)
        path.chmod(0o600)
    return read_text(path).strip()


def _encryption_keys() -> list[str]:
    """Load the keys that encrypt users' provider keys. The first encrypts, and any decrypts."""
    given = variables().get("ENCRYPTION_KEY") or _secret("encryption_key", Fernet.generate_key().decode())
    keys = [key.strip() for key in given.split(",")]
    if (generated := web_home() / "encryption_key").exists():  # for an operator who moves from it to the variable
        keys.append(read_text(generated).strip())
    try:
        for key in keys:
            Fernet(key)
    except ValueError as error:
        raise BadInput("ENCRYPTION_KEY is not a Fernet key, or a list of them.", "See docs/server.md.") from error
    return keys


def _database(connections: int, home: Path) -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "labwright.sqlite3"}
    if url := variables().get("DATABASE_URL"):
        database = _parsed(url)
    if database["ENGINE"].endswith("sqlite3"):
        options = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"}
    else:
        # The pool's pauses between tries would otherwise grow to minutes, and outlast the database's absence.
        pool = {"min_size": 1, "max_size": connections, "timeout": 15, "reconnect_timeout": 3}
        options = {"pool": pool, "connect_timeout": 10}
    return database | {"OPTIONS": options | database.get("OPTIONS", {}), "CONN_HEALTH_CHECKS": True}


def _parsed(url: str) -> dict[str, Any]:
    """Parse DATABASE_URL, and refuse a malformed one without quoting it.

    A password that was cut at a / or a ? would be taken for a port or a name, which errors quote.
    """
    with suppress(ValueError):
        database, parts = dict(dj_database_url.parse(url)), urlsplit(url)
        whole = "@" not in parts.path + parts.fragment and database["NAME"] not in ("", ":memory:")
        if whole and str(database["ENGINE"]).endswith(("sqlite3", "postgresql")):
            return database
    raise BadInput(
        "DATABASE_URL names no database.",
        "Write it as postgres://USER:PASSWORD@HOST/NAME, with any / ? # or @ of the password percent-encoded.",
    )


def _require_owners() -> None:
    """Refuse to start if a user's folder has no user in the database.

    Users' folders go by number, so under another database a new user would inherit someone's knowledge base.
    """
    from labwright.web.models import User

    users = web_home() / "users"
    numbers = {int(folder.name) for folder in users.glob("*") if folder.name.isdecimal()}
    if unknown := numbers - set(User.objects.values_list("pk", flat=True)):
        raise BadInput(
            f"{users / str(min(unknown))} belongs to a user whom this database does not know.",
            "Check DATABASE_URL and LABWRIGHT_HOME, restore the database that goes with it, or move the folder away.",
        )


def _migrate() -> None:
    from labwright.web.models import Installation

    # The pool would say only that it waited in vain.
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    if Installation._meta.db_table in connection.introspection.table_names():
        found = Installation.objects.values_list("format_version", flat=True).first() or 0
        if found > FORMAT_VERSION:
            raise BadInput(
                f"The database has format version {found}, and this Labwright reads up to version {FORMAT_VERSION}.",
                "Upgrade Labwright.",
            )
    call_command("migrate", verbosity=0)
    Installation.objects.update_or_create(pk=1, defaults={"format_version": FORMAT_VERSION})
