from __future__ import annotations

import contextlib
import itertools
import secrets
import time
from collections.abc import Callable

import grpc

from ridgeline import _columns as columns
from ridgeline._connection import Connection, may_pass
from ridgeline._duplex import Duplex
from ridgeline._scene_memory import EditSummary, SceneMemory
from ridgeline.collisions import read_poses
from ridgeline.errors import AbortedError, LimitError, RidgelineError, error_for
from ridgeline.scene_changes import Changes
from ridgeline.scene_reports import EntityPoses, News, SceneState, Tick
from ridgeline.v1.scenes_pb2 import (
    SceneJoin,
    SceneReceipt,
    SceneReport,
    SceneRequest,
    SceneResponse,
)

_PAUSE_BEFORE_RETRY_S = 0.05
_TIME_TO_LEAVE_S = 2
# Beyond this the server keeps what is unread, and in the end replaces it with a snapshot.
_MOST_UNREAD = 256


class Scene:
    """One simulator's part in a live scene, from `Client.join_scene`. Closing it leaves.

    If the connection is lost or the server is restarted, the call under way connects again, sends
    what the server needs, and goes on. It is for one thread at a time.
    """

    def __init__(self, connection: Connection, join: SceneJoin) -> None:
        self.state = SceneState()
        """With all the news that has come."""
        self._connection = connection
        self._largest_request_bytes = connection.sizes().message_bytes
        self._join = join
        join.member = join.member or f"member-{secrets.token_hex(6)}"
        join.token = 1 + secrets.randbits(48)
        # It starts anywhere, so that no request is taken for one by an earlier member of this name.
        self._serials = itertools.count(1 + secrets.randbits(48))
        self._call: Duplex | None = None
        self._arriving = SceneResponse()
        self._has_joined = False
        self._is_cut_off = False
        self._unanswered: SceneRequest | None = None
        self._refusal: RidgelineError | None = None  # that the caller has not been told of
        self._failure: RidgelineError | None = None  # after which there is no going on
        self._memory = SceneMemory()
        self._news = News()
        try:
            self._join_afresh()
        except BaseException:
            self._hang_up()
            raise

    def __enter__(self) -> Scene:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def members(self) -> list[str]:
        return list(self._memory.members)

    def send(
        self,
        changes: Changes | None = None,
        *,
        advance_to_s: float | None = None,
        poses: bool = False,
    ) -> News:
        """Makes the changes. With a time, the driver runs a tick, and others wait for the clock.

        With `poses`, the news says where every entity then is.

        A refusal changes nothing, and the scene goes on. After a DeadlineError the request is still
        under way, and the next `send` first waits for it. If that goes on too long or is refused,
        the next one raises AbortedError, and has sent nothing.
        """
        deadline = self._connection.next_deadline()
        try:
            self._await_receipt(deadline)
        except RidgelineError as error:
            if error is self._failure:
                raise
            fate = "was refused" if self._unanswered is None else "is still under way"
            raise AbortedError(
                f"this request was not sent, because the one that timed out {fate}: {error}"
            ) from None
        request = SceneRequest(
            serial=next(self._serials), advance_to_s=advance_to_s, want_poses=poses
        )
        if changes is not None:
            request.MergeFrom(changes.message)
        for motion in request.motions:
            if not motion.HasField("time_s"):
                motion.time_s = self.state.time_s
        for journey in request.journeys:
            journey.id = journey.id or next(self._serials)
            if not journey.HasField("time_s"):
                journey.time_s = self.state.time_s
        if request.ByteSize() > self._largest_request_bytes:  # It would end the stream.
            raise LimitError(
                f"the changes are over {self._largest_request_bytes} bytes (max_message_bytes); "
                "send them in parts"
            )
        self._unanswered = request
        if self._call is not None:
            self._call.write(request)
        self._await_receipt(deadline)
        return self._take_news()

    def poll(self, wait_s: float = 0) -> News:
        """All that has come, as soon as there is a tick or an edit, or else after `wait_s`."""
        self._await(time.monotonic() + wait_s, lambda: bool(self._news.ticks or self._news.edits))
        # And all else that has come, or a member that polls slowly would fall ever further behind.
        self._await(time.monotonic(), lambda: self._call is None)
        self._raise_refusal()
        return self._take_news()

    def close(self) -> None:
        """The member's entities and questions go with it, and its edits stay."""
        if self._call is not None:
            self._call.write(SceneRequest(leave=True))
            deadline = time.monotonic() + _TIME_TO_LEAVE_S
            with contextlib.suppress(grpc.RpcError, RidgelineError):
                while self._call.read(deadline) is not None:
                    pass
        self._hang_up()
        self._failure = RidgelineError("this member has left the scene")

    def _join_afresh(self) -> None:
        deadline = self._connection.next_deadline()
        for attempt in itertools.count(1):
            self._open(SceneRequest(join=self._join))
            try:
                while not self._has_joined:
                    if not self._read(deadline):
                        raise self._connection.timed_out()
            except grpc.RpcError as error:
                self._connection.pause_or_raise(error, attempt, deadline)
            else:
                return

    def _resume(self) -> None:
        request = self._memory.resumption(self._join, self.state)
        if self._unanswered is not None:
            request.join.resume.unanswered.append(self._unanswered)
        self._open(request)

    def _open(self, first: SceneRequest) -> None:
        self._arriving = SceneResponse()
        self._call = Duplex(
            self._connection,
            "JoinScene",
            SceneResponse,
            wait=self._has_joined,
            most_unread=_MOST_UNREAD,
        )
        self._call.write(first)

    def _hang_up(self) -> None:
        if self._call is not None:
            self._call.close()
        self._call = None

    @property
    def _request_id(self) -> str | None:
        return None if self._call is None else self._call.request_id

    def _await_receipt(self, deadline: float) -> None:
        self._await(deadline, lambda: self._unanswered is None)
        if self._unanswered is not None:
            raise self._connection.timed_out(
                "; the connection was lost, and the scene has not been resumed"
                if self._is_cut_off
                else "; the clock may be waiting for a driver or for one in wait_for, and the "
                f"members are {self.members}",
                self._request_id,
            )
        self._raise_refusal()

    def _await(self, deadline: float, holds: Callable[[], bool]) -> None:
        while self._failure is None and not holds():
            try:
                if self._call is None:
                    self._resume()
                if not self._read(deadline):
                    return
            except grpc.RpcError as error:
                self._call, self._is_cut_off = None, True
                if not may_pass(error):
                    self._failure = self._connection.explain(error)
                elif time.monotonic() >= deadline:
                    return
                else:
                    time.sleep(_PAUSE_BEFORE_RETRY_S)
            except RidgelineError as error:
                self._hang_up()
                self._failure = error
        if self._failure is not None:
            raise self._failure

    def _raise_refusal(self) -> None:
        refusal, self._refusal = self._refusal, None
        if refusal is not None:
            raise refusal

    def _take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def _read(self, deadline: float) -> bool:
        """Takes one message, unless the deadline comes first."""
        part = None if self._call is None else self._call.read(deadline)
        if part is None:
            return False
        self._arriving.MergeFrom(part)
        if not part.more:
            whole, self._arriving = self._arriving, SceneResponse()
            self._take(self._connection.vet(whole))
        return True

    def _take(self, response: SceneResponse) -> None:
        self._memory.terrain_hash = response.terrain_hash
        match response.WhichOneof("kind"):
            case "receipt":
                self._take_receipt(response.receipt)
            case "snapshot":
                self._catch_up(response.snapshot)
            case "roster":
                self._memory.set_roster(response.roster)
            case "tick":
                self.state.apply(response.tick)
                self._news.ticks.append(Tick(response.tick))
            case "poses":
                self._news.poses = EntityPoses(
                    columns.ids(response.poses.ids), *read_poses(response.poses.poses)
                )
            case "edit":
                self._memory.edits.add(response.edit)
                self._news.edits.append(response.edit.edit)

    def _take_receipt(self, receipt: SceneReceipt) -> None:
        self._has_joined, self._is_cut_off = True, False
        if self._unanswered is None or receipt.serial != self._unanswered.serial:
            return
        if receipt.code == 0:
            self._memory.remember(self._unanswered, self.state)
        else:
            self._refusal = error_for(receipt.code, receipt.error).of_request(self._request_id)
        self._unanswered = None

    def _catch_up(self, snapshot: SceneReport) -> None:
        now = SceneState()
        now.apply(snapshot)
        missed = self.state.changes_to(now)
        if (
            any(
                [
                    missed.sight,
                    missed.collisions,
                    missed.areas,
                    missed.placements,
                    missed.routes,
                    snapshot.errors,
                ]
            )
            or now.tick != self.state.tick
            or snapshot.edits.number != self._memory.edits.number
        ):
            missed.edit_number = snapshot.edit_number
            missed.errors.extend(snapshot.errors)
            missed.edits.CopyFrom(snapshot.edits)
            self._news.ticks.append(Tick(missed))
            self._news.caught_up = True
        self.state.apply(missed)
        self._memory.edits = EditSummary()
        self._memory.edits.add(snapshot.edits)
        self._memory.run_id = snapshot.run_id
        self._memory.set_roster(snapshot.roster)
