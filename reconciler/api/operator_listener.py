"""The operator's listener: HTTP on loopback, for whoever can read the token in $YARD_HOME."""

import asyncio
import hmac
import logging
import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from reconciler.api.service import Service
from schemas.api import Json
from schemas.errors import Problem, Refusal
from state.records import Topic, concerns, tracking_reads

MAX_REQUEST_BYTES = 128 * 2**20
MAX_HOLD_SECONDS = 30

log = logging.getLogger(__name__)


def serve(service: Service, listener: socket.socket, token: str) -> None:
    """Returns on SIGTERM or SIGINT."""
    # uvicorn raises the signal again when it is done, which must not cut the clean-up short.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: None)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    asyncio.run(_Listener(service, token).serve([listener]))


class _Listener(uvicorn.Server):
    def __init__(self, service: Service, token: str) -> None:
        self._service = service
        self._authorization = f"Bearer {token}".encode()
        self._held: set[asyncio.Queue[set[Topic] | None]] = set()
        self._stopping = asyncio.Event()
        app = Starlette(routes=[Route("/v1/{method:path}", self._call, methods=["POST"])])
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    async def main_loop(self) -> None:
        """Sleep until told to stop. uvicorn's own loop wakes ten times a second."""
        loop = asyncio.get_running_loop()
        for stop in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(stop, self._stopping.set)

        def hear(changes: set[Topic]) -> None:
            if self._held:
                loop.call_soon_threadsafe(self._tell_held, changes)

        self._service.context.store.listen(hear)
        if not self.should_exit:
            await self._stopping.wait()
        self._tell_held(None)

    def _tell_held(self, changes: set[Topic] | None) -> None:
        for news in self._held:
            news.put_nowait(changes)

    async def _call(self, request: Request) -> Response:
        given = request.headers.get("authorization", "").encode()
        if not hmac.compare_digest(given, self._authorization):
            return _error(401, Refusal([Problem("the token is missing or wrong")]))
        if not 0 < int(request.headers.get("content-length", 0)) <= MAX_REQUEST_BYTES:
            cause = f"a request must state a length of at most {MAX_REQUEST_BYTES >> 20} MiB"
            return _error(413, Refusal([Problem(cause)]))
        try:
            return JSONResponse(
                await self._answer(request.path_params["method"], await request.body())
            )
        except Refusal as refused:
            return _error(400, refused)
        except Exception as error:
            log.exception("the API failed")
            fix = f"see {self._service.context.home.log}"
            return _error(500, Refusal([Problem(f"the daemon failed: {error}", fix)]))

    async def _answer(self, method: str, body: bytes) -> Json:
        """A held request is asked again whenever something that it read has changed."""
        request = self._service.parse(method, body)
        if not (seconds := min(request.get("holdSeconds", 0), MAX_HOLD_SECONDS)):
            return await asyncio.to_thread(self._service.call, method, request)
        deadline = asyncio.get_running_loop().time() + seconds
        news: asyncio.Queue[set[Topic] | None] = asyncio.Queue()
        self._held.add(news)
        try:
            while True:
                with tracking_reads() as reads:
                    reply = await asyncio.to_thread(self._service.call, method, request)
                if reply["final"] or not await _changed(news, reads, deadline):
                    return reply
        finally:
            self._held.discard(news)


async def _changed(
    news: asyncio.Queue[set[Topic] | None], reads: set[Topic], deadline: float
) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            while changes := await news.get():
                if concerns(reads, changes):
                    return True
    return False


def _error(status: int, refused: Refusal) -> Response:
    return JSONResponse(refused.as_json(), status)
