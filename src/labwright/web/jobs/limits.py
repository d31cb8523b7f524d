"""Holds a working job to its owner's quotas of storage and tokens, which cannot be known before it starts."""

import time

from labwright.sandbox.outputs import tree_size
from labwright.web.accounts.quotas import require_storage, require_tokens
from labwright.web.jobs.queue import store
from labwright.web.models import Job, Run, User

_SECONDS = 2
_REST_PER_MEASURING = 20


class QuotaWatch:
    """Checks every two seconds, or less often if the folder is so large that measuring would take over 5% of a core."""

    def __init__(self, job: Job, run: Run) -> None:
        self._job, self._run, self._due = job, run, time.monotonic() + _SECONDS

    def check(self) -> None:
        """Measure the run if that is due. Raises Conflict if the work has taken its owner past a quota."""
        if time.monotonic() < self._due:
            return
        began = time.thread_time()
        size = tree_size(self._run.folder, links_once=True)  # Trials get their data as hard links.
        self._due = time.monotonic() + max(_SECONDS, _REST_PER_MEASURING * (time.thread_time() - began))
        grew = size > self._run.size
        store(self._run, {"size": size})
        owner = User.objects.get(pk=self._run.owner_id)
        if grew:
            require_storage(owner)
        if self._job.tokens_before is not None:
            require_tokens(owner)
