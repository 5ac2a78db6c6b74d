"""Requests that are sent now, and whose answers are collected later."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import grpc
from numpy.typing import ArrayLike

from ridgeline._columns import Classes, Ways
from ridgeline._connection import Connection, mixed_terrains
from ridgeline._duplex import Duplex
from ridgeline._query import Query, Result, Setting
from ridgeline.collisions import Bodies, CollisionOptions, Collisions, ask_collisions
from ridgeline.enums import MoverProfile
from ridgeline.errors import InvalidRequestError, LimitError
from ridgeline.routes import Costs, Paths, ask_costs
from ridgeline.sight import Sight, SightOptions, ask_sight
from ridgeline.travel import AvoidedArea, Mover, Threats, travel_options

_Self = TypeVar("_Self")


class Stream(Generic[Result]):
    """Keeps requests in flight, so that a simulator can ask, do other work, and then collect.

    Answers come in the order of their requests. If the connection is lost, what was unanswered is
    sent again. A request that fails raises its error when its turn comes, and the stream goes on
    with the next. It is for one thread at a time.
    """

    _method: ClassVar[str]

    def __init__(self, connection: Connection, setting: Setting) -> None:
        self._connection = connection
        self._setting = setting
        self._call: Duplex | None = None
        self._unanswered: deque[Query[Result]] = deque()
        self._replies: list[Any] = []  # to the oldest

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def in_flight(self) -> int:
        return len(self._unanswered)

    def receive(self) -> Result:
        """The answer to the oldest request. After a DeadlineError that is still in flight."""
        if not self._unanswered:
            raise InvalidRequestError("nothing is in flight; send a request first")
        query = self._unanswered[0]
        deadline = self._connection.next_deadline()
        attempt = 1
        while _whole(self._replies) < _whole(query.parts):
            try:
                call = self._open(query)
                reply = call.read(deadline)
            except grpc.RpcError as error:
                self._hang_up()
                self._unanswered.popleft()
                self._connection.pause_or_raise(error, attempt, deadline)
                self._unanswered.appendleft(query)
                attempt += 1
                continue
            if reply is None:
                raise self._connection.timed_out(request_id=call.request_id)
            self._replies.append(reply)
        replies, self._replies = self._replies, []
        self._unanswered.popleft()
        if (mixed := mixed_terrains([self._connection.vet(r) for r in replies])) is not None:
            raise mixed
        return query.read(replies)

    def close(self) -> None:
        """Drops what is in flight."""
        self._hang_up()
        self._unanswered.clear()

    def _send(self, query: Query[Result]) -> None:
        # The server would end the stream at once, with earlier requests still unanswered.
        most = self._setting.sizes.message_bytes
        if any(part.ByteSize() > most for part in query.parts):
            raise LimitError(f"one message would be over {most} bytes (max_message_bytes)")
        call = self._open(query)
        self._unanswered.append(query)
        for part in query.parts:
            call.write(part)

    def _open(self, query: Query[Result]) -> Duplex:
        if self._call is None:
            self._call = Duplex(self._connection, self._method, query.reply_type)
            for unanswered in self._unanswered:
                for part in unanswered.parts:
                    self._call.write(part)
        return self._call

    def _hang_up(self) -> None:
        if self._call is not None:
            self._call.close()
        self._call = None
        self._replies = []


def _whole(messages: Sequence[Any]) -> int:
    """A step of collisions, and its reply, may each take several messages."""
    return sum(not getattr(message, "more", False) for message in messages)


class SightStream(Stream[Sight]):
    _method = "StreamSight"

    def send(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        options: SightOptions = SightOptions(),
        hits: bool = False,
        observer_ways: Ways = None,
        target_ways: Ways = None,
    ) -> None:
        """As `Client.sight`, but it does not wait."""
        self._send(
            ask_sight(
                self._setting, observers, targets, (observer_ways, target_ways), options, hits
            )
        )


class CostStream(Stream[Costs]):
    _method = "StreamRouteCosts"

    def send(
        self,
        paths: Paths,
        *,
        mover: Mover | MoverProfile | str = MoverProfile.FOOT,
        avoid: Sequence[AvoidedArea] = (),
        threats: Threats | None = None,
        ways: Sequence[Sequence[str]] | None = None,
        crossings: bool | Classes = False,
        times: bool = False,
        pose_step_s: float | None = None,
    ) -> None:
        """As `Client.cost`, but it does not wait."""
        options = travel_options(mover, avoid, threats)
        self._send(ask_costs(self._setting, paths, options, ways, crossings, times, pose_step_s))


class CollisionStream(Stream[Collisions]):
    _method = "StreamCollisions"

    def send(
        self,
        bodies: Bodies,
        start: ArrayLike,
        end: ArrayLike | None = None,
        *,
        angles_deg: ArrayLike | None = None,
        end_angles_deg: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        options: CollisionOptions = CollisionOptions(),
        ways: Ways = None,
        end_ways: Ways = None,
    ) -> None:
        """As `Client.collide`, but it does not wait."""
        angles = (angles_deg, end_angles_deg)
        self._send(
            ask_collisions(
                self._setting, bodies, start, end, *angles, (ways, end_ways), ids, options
            )
        )
