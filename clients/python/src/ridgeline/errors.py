"""What a call raises. A bad item in a batch raises nothing: it gets a status."""

from __future__ import annotations

from typing import TypeVar

import grpc

BUSY_PREFIX = "the server is busy: "
_Error = TypeVar("_Error", bound="RidgelineError")


class RidgelineError(Exception):
    """Any failure of a call. Its text names the cause."""

    request_id: str | None = None
    """By which the server's log finds the call, if one was made."""

    def of_request(self: _Error, request_id: str | None) -> _Error:
        self.request_id = request_id
        return self


class InvalidRequestError(RidgelineError, ValueError):
    """The arguments are malformed, or this terrain cannot use them. Nothing was done."""


class LimitError(RidgelineError):
    """The request is over one of the server's limits, and would be so again."""


class BusyError(RidgelineError):
    """The server stayed too busy through every attempt. The same request may succeed later."""


class UnavailableError(RidgelineError, ConnectionError):
    """The server cannot be reached, or is loading or stopping."""


class DeadlineError(RidgelineError, TimeoutError):
    """No answer came within the client's `timeout_s`."""


class CredentialsError(RidgelineError, PermissionError):
    """The token is wrong or missing, or a file of credentials cannot be used."""


class NotFoundError(RidgelineError, LookupError):
    """The call names a scene, or something in one, that is not there."""


class TerrainMismatchError(RidgelineError):
    """The answer is about another terrain than the one that was required."""


class AbortedError(RidgelineError):
    """What the call relied on has changed, as when a scene was started afresh."""


class TerrainChangedWarning(UserWarning):
    """A reply is about another terrain than the first: a reload, or replicas that differ."""


_BY_CODE: dict[int, type[RidgelineError]] = {
    code.value[0]: error
    for code, error in [
        (grpc.StatusCode.INVALID_ARGUMENT, InvalidRequestError),
        (grpc.StatusCode.FAILED_PRECONDITION, InvalidRequestError),
        (grpc.StatusCode.ALREADY_EXISTS, InvalidRequestError),
        (grpc.StatusCode.PERMISSION_DENIED, InvalidRequestError),
        (grpc.StatusCode.RESOURCE_EXHAUSTED, LimitError),
        (grpc.StatusCode.UNAVAILABLE, UnavailableError),
        (grpc.StatusCode.DEADLINE_EXCEEDED, DeadlineError),
        (grpc.StatusCode.UNAUTHENTICATED, CredentialsError),
        (grpc.StatusCode.NOT_FOUND, NotFoundError),
        (grpc.StatusCode.ABORTED, AbortedError),
    ]
}


def error_for(code: int, text: str) -> RidgelineError:
    """Takes a gRPC status code."""
    if text.startswith(BUSY_PREFIX):
        return BusyError(text)
    return _BY_CODE.get(code, RidgelineError)(text)
