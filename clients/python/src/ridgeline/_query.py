"""What every kind of question comes down to."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from ridgeline._connection import Sizes
from ridgeline.enums import HeightReference
from ridgeline.errors import InvalidRequestError
from ridgeline.v1 import common_pb2

Crs = int | str | None
Result = TypeVar("Result")


def make_frame(crs: Crs, heights: HeightReference | str) -> common_pb2.Frame:
    frame = common_pb2.Frame(heights=wire(HeightReference.of(heights)))
    code = re.fullmatch(r"(?:EPSG:)?([1-9][0-9]{0,8})", str(crs).upper())
    if code is not None and isinstance(crs, str | int | np.integer):
        frame.epsg = int(code[1])
    elif crs == "working":
        frame.working = True
    elif crs is not None:
        raise InvalidRequestError(f'crs is {crs!r}, and must be an EPSG code, "working" or None')
    return frame


def wire(value: int | None) -> Any:
    """For a field of an enum, or an optional bool, whose annotation from protoc is too narrow."""
    return value


@dataclass(frozen=True)
class Answer:
    """What every result has."""

    terrain_hash: str
    edit_number: int
    """In a scene, the latest of its edits that was seen."""


@dataclass(frozen=True)
class Setting:
    frame: common_pb2.Frame
    find_sizes: Callable[[], Sizes]

    @property
    def sizes(self) -> Sizes:
        """It may ask the server, so it comes after the checks that need none."""
        return self.find_sizes()


@dataclass(frozen=True)
class Query(Generic[Result]):
    parts: Sequence[Any]
    reply_type: Any
    read: Callable[[Sequence[Any]], Result]


def merge(replies: Sequence[Any]) -> Any:
    """Puts their columns end to end, in the first."""
    for reply in replies[1:]:
        replies[0].MergeFrom(reply)
    return replies[0]


def joined(read: Callable[[Any], Result]) -> Callable[[Sequence[Any]], Result]:
    return lambda replies: read(merge(replies))
