"""One channel to the server, with its deadlines, retries and checks of the terrain."""

from __future__ import annotations

import copy
import ipaddress
import json
import re
import secrets
import socket
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from ridgeline import errors
from ridgeline._credentials import Tls, load_tls
from ridgeline.v1 import service_pb2

_SERVICE = "ridgeline.v1.TerrainService"
_SELF_RETRYING = ["StreamSight", "StreamRouteCosts", "StreamCollisions", "JoinScene"]
_FIRST_PAUSE_S = 0.05
_PAUSE_GROWTH = 2.5
_LONGEST_WAIT_S = 1e6  # Locks and gRPC overflow on what is far longer.
_PARTS_IN_FLIGHT = 3
_ITEMS_PER_MESSAGE = 16_384
_MOST_BYTES_PER_ITEM = 160  # an entity with every column
_PAIRS_PER_MESSAGE = 8_388_608
_ALWAYS_FITTING_BYTES = 1024  # No server's max_message_bytes is lower.


def _channel_options(attempts: int) -> list[tuple[str, int | str]]:
    """As the C++ client has them, whose connection.cc gives the reasons."""
    retry = {
        "maxAttempts": attempts,
        "initialBackoff": f"{_FIRST_PAUSE_S}s",
        "backoffMultiplier": _PAUSE_GROWTH,
        "maxBackoff": "1s",
        "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED", "UNKNOWN"],
    }
    policy = {
        "methodConfig": [
            {"name": [{"service": _SERVICE}], "retryPolicy": retry},
            {"name": [{"service": _SERVICE, "method": name} for name in _SELF_RETRYING]},
        ],
        "retryThrottling": {"maxTokens": 1000, "tokenRatio": 0.5},
    }
    return [
        ("grpc.max_receive_message_length", -1),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.keepalive_time_ms", 10_000),
        ("grpc.keepalive_timeout_ms", 10_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.per_rpc_retry_buffer_size", 64 << 20),
        ("grpc.service_config", json.dumps(policy if attempts > 1 else {})),
    ]


def names_loopback(target: str) -> bool:
    """Whether a gRPC target plainly names this machine. No name is looked up."""
    host = re.sub(r"^(.*/|dns:|ipv4:|ipv6:)", "", target.lower()).split(",")[0]
    if host.startswith("["):
        host = host[1:].split("]")[0]
    elif host.count(":") == 1:
        host = host.split(":")[0]
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.removesuffix(".").split(".")[-1] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _for_header(text: str) -> str:
    return re.sub(r"[^!-~]", "_", text[:128])


def _client_key(name: str | None) -> str:
    """Each client has a share of the server to itself, whatever its name."""
    program = Path(sys.argv[0] if sys.argv else "").name
    name = name or f"{'python' if program[:1] in '-_' else program}@{socket.gethostname()}"
    return f"{_for_header(name[:64]).replace('/', '_')}/{secrets.token_hex(8)}"


def may_pass(error: grpc.RpcError) -> bool:
    """Whether the server or the way to it was lost, or it was busy."""
    code, text = error.code(), error.details() or ""
    return (
        code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN)
        or (code == grpc.StatusCode.INTERNAL and "RST_STREAM" in text)
        or text.startswith(errors.BUSY_PREFIX)
    )


def seconds_until(deadline: float) -> float:
    return min(max(deadline - time.monotonic(), 0), _LONGEST_WAIT_S)


@dataclass(frozen=True)
class Sizes:
    """The most that goes in one message."""

    items: int
    pairs: int
    message_bytes: int


@dataclass
class _Shared:
    """With the copies that `in_scene` makes."""

    channel: grpc.Channel
    is_closed: bool = False
    sizes: Sizes | None = None
    terrains: list[str] = field(default_factory=list)


class Connection:
    def __init__(
        self,
        address: str,
        *,
        timeout_s: float,
        wait_for_server: bool,
        max_attempts: int,
        tls: Tls | None,
        token: str | None,
        terrain_hash: str | None,
        name: str | None,
        traceparent: Callable[[], str | None] | None,
    ) -> None:
        if not timeout_s > 0:
            raise errors.InvalidRequestError("timeout_s must be above 0")
        if not 1 <= max_attempts <= 5:
            raise errors.InvalidRequestError("max_attempts must be from 1 to 5")
        self.address = address
        self.timeout_s = timeout_s
        self.wait_for_server = wait_for_server
        self.max_attempts = max_attempts
        self._uses_tls = tls is not None
        self._terrain_hash = terrain_hash
        self._traceparent = traceparent
        self._metadata = {"ridgeline-client": _client_key(name)}
        if token is not None:
            self._metadata["authorization"] = f"Bearer {token}"
        options = _channel_options(max_attempts)
        if names_loopback(address):
            options.append(("grpc.enable_http_proxy", 0))
        if tls is not None and tls.server_name is not None:
            options.append(("grpc.ssl_target_name_override", tls.server_name))
        self._shared = _Shared(
            grpc.insecure_channel(address, options)
            if tls is None
            else grpc.secure_channel(address, load_tls(tls), options)
        )

    def close(self) -> None:
        self._shared.is_closed = True
        self._shared.channel.close()

    def in_scene(self, name: str | None) -> Connection:
        if name is not None and not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", name):
            raise errors.InvalidRequestError(
                "a scene's name must be 1 to 128 letters, digits, dots, hyphens or underscores"
            )
        other = copy.copy(self)
        other._metadata = {**self._metadata, "ridgeline-scene": name or ""}
        return other

    def next_deadline(self) -> float:
        return time.monotonic() + self.timeout_s

    def sizes(self) -> Sizes:
        """Asks the server for its limits, once."""
        if self._shared.sizes is None:
            info = service_pb2.GetInfoResponse
            [reply] = self.in_scene(None).call("GetInfo", [service_pb2.GetInfoRequest()], info)
            limits = reply.limits
            fitting = limits.max_message_bytes // _MOST_BYTES_PER_ITEM
            self._shared.sizes = Sizes(
                max(min(_ITEMS_PER_MESSAGE, limits.max_items, fitting), 2),
                min(_PAIRS_PER_MESSAGE, limits.max_matrix_pairs),
                limits.max_message_bytes,
            )
        return self._shared.sizes

    def start(
        self,
        shape: str,
        method: str,
        request: Any,
        reply_type: Any,
        deadline: float | None = None,
        *,
        wait: bool = False,
    ) -> Any:
        """`shape` is the channel's name for the kind of call, and "unary_unary" gives a future."""
        if self._shared.is_closed:
            raise errors.RidgelineError("the client is closed")
        rpc = getattr(self._shared.channel, shape)(
            f"/{_SERVICE}/{method}",
            request_serializer=lambda message: message.SerializeToString(),
            response_deserializer=reply_type.FromString,
        )
        # The client chooses the id, since after a timeout it hears nothing from the server.
        metadata = {**self._metadata, "x-request-id": secrets.token_hex(8)}
        if self._traceparent is not None:
            metadata["traceparent"] = _for_header(self._traceparent() or "")
        call = (rpc.future if shape == "unary_unary" else rpc)(
            request,
            timeout=None if deadline is None else seconds_until(deadline),
            metadata=[(key, value) for key, value in metadata.items() if value],
            wait_for_ready=wait or self.wait_for_server,
        )
        call.request_id = metadata["x-request-id"]  # gRPC raises the call itself as its error.
        return call

    def call(self, method: str, parts: Sequence[Any], reply_type: Any) -> list[Any]:
        """A reply to each part, all from one terrain: after a reload, the call is made again."""
        deadline = self.next_deadline()
        self._check_size(max((part.ByteSize() for part in parts), default=0))
        for _ in range(self.max_attempts):
            replies = self._call_each(method, parts, reply_type, deadline)
            if (mixed := mixed_terrains(replies)) is None:
                return replies
        assert mixed is not None
        raise mixed

    def _check_size(self, size: int) -> None:
        """gRPC would retry its own refusal of an oversized message, as if it meant "busy"."""
        if size <= _ALWAYS_FITTING_BYTES or size <= self.sizes().message_bytes:
            return
        self._shared.sizes = None  # The server may have been restarted with a higher limit.
        if size > (limit := self.sizes().message_bytes):
            raise errors.LimitError(
                f"a message of {size} bytes is over the {limit} that the server takes "
                "(max_message_bytes); split it"
            )

    def _call_each(
        self, method: str, parts: Sequence[Any], reply_type: Any, deadline: float
    ) -> list[Any]:
        def start(part: Any) -> Any:
            return self.start("unary_unary", method, part, reply_type, deadline)

        replies: list[Any] = []
        futures: deque[Any] = deque()
        attempt = 1
        try:
            while len(replies) < len(parts):
                begun = len(replies) + len(futures)
                futures.extend(map(start, parts[begun : len(replies) + _PARTS_IN_FLIGHT]))
                if futures[0].exception() is None:
                    replies.append(self.vet(futures.popleft().result()))
                    attempt = 1
                    continue
                if (futures[0].details() or "").startswith("Received message larger than max"):
                    self._shared.sizes = None  # It has been restarted with a lower limit.
                # gRPC's own retries end where a reply begins.
                had_begun = "ridgeline-terrain" in dict(futures[0].initial_metadata() or ())
                self.pause_or_raise(futures[0], attempt, deadline, grpc_has_retried=not had_begun)
                futures[0] = start(parts[len(replies)])
                attempt += 1
        finally:
            for future in futures:
                future.cancel()
        return replies

    def pause_or_raise(
        self, error: grpc.RpcError, attempt: int, deadline: float, *, grpc_has_retried: bool = False
    ) -> None:
        """Returns when it is time for another attempt."""
        # A server that is loading is waited for just as one that is not yet listening is.
        waits = self.wait_for_server and error.code() == grpc.StatusCode.UNAVAILABLE
        pause_s = 0.1 if waits else min(_FIRST_PAUSE_S * _PAUSE_GROWTH ** (attempt - 1), 1)
        is_spent = not waits and (grpc_has_retried or attempt >= self.max_attempts)
        if is_spent or not may_pass(error) or seconds_until(deadline) < pause_s:
            raise self.explain(error) from None
        time.sleep(pause_s)

    def timed_out(self, detail: str = "", request_id: str | None = None) -> errors.DeadlineError:
        if request_id is not None:
            detail += f" (request {request_id})"
        text = f"no answer from {self.address} within {self.timeout_s:g} s{detail}"
        return errors.DeadlineError(text).of_request(request_id)

    def explain(self, error: grpc.RpcError) -> errors.RidgelineError:
        text = error.details() or str(error.code().name)
        request_id = getattr(error, "request_id", None)
        if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            return self.timed_out(request_id=request_id)
        if error.code() == grpc.StatusCode.UNAVAILABLE:
            if "failed to connect" not in text:
                text = f"{self.address}: {text}"
            elif "Connection refused" in text:
                text = f"the server at {self.address} has stopped or cannot be reached ({text})"
            else:
                hint = "its TLS and both certificates" if self._uses_tls else "whether it needs TLS"
                text = f"no connection can be made to {self.address}; check {hint} ({text})"
        return errors.error_for(error.code().value[0], text).of_request(request_id)

    def vet(self, reply: Any) -> Any:
        """Takes every reply, and returns it."""
        found, seen = reply.terrain_hash, self._shared.terrains
        if self._terrain_hash not in (None, found):
            raise errors.TerrainMismatchError(
                f"the server at {self.address} has terrain {found}, and not {self._terrain_hash}"
            )
        if found not in seen:
            seen.append(found)
            if found != seen[0]:
                warnings.warn(
                    f"{self.address} has answered on terrain {seen[0]} and now on {found}; "
                    "it has reloaded, or its replicas differ",
                    errors.TerrainChangedWarning,
                    stacklevel=2,
                )
        return reply


def mixed_terrains(replies: Sequence[Any]) -> errors.AbortedError | None:
    hashes = sorted({reply.terrain_hash for reply in replies})
    if len(hashes) < 2:
        return None
    return errors.AbortedError(
        f"the parts of one request were answered on terrains {' and '.join(hashes)}; "
        "give every replica the same one"
    )
