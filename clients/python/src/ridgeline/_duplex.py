"""A bidirectional call that one thread can write to, and read from with a deadline."""

from __future__ import annotations

import queue
import threading
import weakref
from typing import Any

import grpc

from ridgeline._connection import Connection, seconds_until
from ridgeline.errors import RidgelineError

_ENDED = object()


def _pump(call: Any, inbox: queue.SimpleQueue[Any], room: threading.Semaphore) -> None:
    try:
        while room.acquire():
            inbox.put(next(call))
    except (grpc.RpcError, StopIteration, ValueError):  # The last is for a closed channel.
        inbox.put(_ENDED)


def _hang_up(call: Any, outbox: queue.SimpleQueue[Any], room: threading.Semaphore) -> None:
    call.cancel()
    outbox.put(_ENDED)
    room.release(2)


class Duplex:
    def __init__(
        self,
        connection: Connection,
        method: str,
        reply_type: Any,
        *,
        wait: bool = False,
        most_unread: int = 1 << 30,
    ) -> None:
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._room = threading.Semaphore(most_unread)
        requests = iter(self._outbox.get, _ENDED)
        self._call = connection.start("stream_stream", method, requests, reply_type, wait=wait)
        self.request_id: str = self._call.request_id
        # The threads hold no reference to this, so that dropping it ends the call.
        self.close = weakref.finalize(self, _hang_up, self._call, self._outbox, self._room)
        threading.Thread(
            target=_pump, args=(self._call, self._inbox, self._room), daemon=True
        ).start()

    def write(self, request: Any) -> None:
        self._outbox.put(request)

    def read(self, deadline: float) -> Any:
        """None if the deadline comes first. Once the call has failed, it raises grpc.RpcError."""
        try:
            reply = self._inbox.get(timeout=seconds_until(deadline))
        except queue.Empty:
            return None
        if reply is not _ENDED:
            self._room.release()
            return reply
        self._inbox.put(_ENDED)
        self.close()
        if self._call.code() == grpc.StatusCode.OK:
            raise RidgelineError("the server ended the stream")
        raise self._call
