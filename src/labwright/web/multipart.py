"""Parses a large upload as it arrives, so that each file is written once, to the disk of the runs.

Django would first write the whole body to a temporary file, and then each of its files to another.
"""

import io
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from anyio import CapacityLimiter, from_thread, to_thread
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from starlette.datastructures import Headers
from starlette.types import Message, Receive

_PARSED = "labwright.upload"
_ABANDONED_AFTER_SECONDS = 24 * 3600


class _Body(io.RawIOBase):
    """A request's body, for a thread to read while it arrives."""

    def __init__(self, receive: Receive) -> None:
        self._receive, self._held, self._more = receive, io.BytesIO(), True

    async def _next_message(self) -> Message:
        return await self._receive()

    def read(self, size: int = -1) -> bytes:
        while not (piece := self._held.read(size)) and self._more:
            message = from_thread.run(self._next_message)
            if message["type"] == "http.disconnect":
                raise RequestAborted
            self._held, self._more = io.BytesIO(message.get("body", b"")), message.get("more_body", False)
        return piece


class _Request(ASGIRequest):
    def parse_file_upload(self, META: Any, post_data: Any) -> Any:
        parsed = self.scope.get(_PARSED)
        return parsed.result() if parsed else super().parse_file_upload(META, post_data)


class UploadingHandler(ASGIHandler):
    request_class = _Request

    async def handle(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = Headers(scope=scope)
        is_large = int(headers.get("content-length", 0)) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if not (is_large and headers.get("content-type", "").startswith("multipart/form-data")):
            await super().handle(scope, receive, send)
            return
        # It may take hours, so it holds no connection to the database and no thread of a shared pool.
        early, parsed = ASGIRequest(scope, cast(IO[bytes], _Body(receive))), Future[Any]()
        empty: list[Message] = [{"type": "http.request"}]

        async def without_the_body() -> Message:
            if empty:
                return empty.pop()
            while (message := await receive())["type"] != "http.disconnect":
                pass  # the rest of a body that could not be parsed
            return cast(Message, message)

        try:
            parsed.set_result(await to_thread.run_sync(_parse, early, limiter=CapacityLimiter(1)))
        except RequestAborted:
            return
        except Exception as error:  # Django answers it as it would have, when a view asks for the form.
            parsed.set_exception(error)
        try:
            await super().handle({**scope, _PARSED: parsed}, without_the_body, send)
        finally:
            early.close()


def _parse(request: ASGIRequest) -> tuple[object, object]:
    try:
        return request.POST, request.FILES
    except Exception:
        for handler in request.upload_handlers:
            handler.upload_interrupted()
        raise


def prepare_upload_folder() -> None:
    """Make the folder of arriving files, and remove those that a killed server left there."""
    folder = Path(str(settings.FILE_UPLOAD_TEMP_DIR))
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                path.unlink()
