"""Users' provider keys, encrypted at rest. No message here repeats anything that a user sent."""

import re

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from labwright.core.errors import BadInput
from labwright.web.models import ProviderKey, User


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


def save_key(user: User, provider: str, key: str) -> None:
    # It goes into an HTTP header, and a client that cannot send one quotes it in its error.
    if not re.fullmatch(r"[!-~]+", key := key.strip()):
        raise BadInput(
            "The key is empty, or holds a space or another character that cannot be sent to a provider.",
            "Copy it again from the provider's site.",
        )
    encrypted = _cipher().encrypt(key.encode()).decode()
    ProviderKey.objects.update_or_create(user=user, provider=provider, defaults={"encrypted": encrypted})


def key_of(user: User, provider: str) -> str:
    if (saved := user.keys.filter(provider=provider).first()) is None:
        raise BadInput(f"You have saved no key for {provider}.", "Save one on your Account page.")
    if not is_readable(saved):
        raise BadInput(
            f"Your key for {provider} cannot be read, since the server's ENCRYPTION_KEY has changed.",
            "Save it again on your Account page.",
        )
    return _cipher().decrypt(saved.encrypted).decode()


def is_readable(saved: ProviderKey, cipher: Fernet | None = None) -> bool:
    try:
        (cipher or _cipher()).decrypt(saved.encrypted)
    except InvalidToken:
        return False
    return True


def rotate_keys() -> tuple[int, int]:
    """Re-encrypt the saved keys under the first ENCRYPTION_KEY. Return the counts of renewed and unreadable ones."""
    first = Fernet(settings.ENCRYPTION_KEYS[0])
    stale = [saved for saved in ProviderKey.objects.all() if not is_readable(saved, first)]
    readable = list(filter(is_readable, stale))
    for saved in readable:
        renewed = _cipher().rotate(saved.encrypted).decode()
        ProviderKey.objects.filter(pk=saved.pk, encrypted=saved.encrypted).update(encrypted=renewed)
    return len(readable), len(stale) - len(readable)
