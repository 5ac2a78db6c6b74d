"""Checks arrays, and moves them into and out of messages."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import ArrayLike, NDArray

from ridgeline.enums import FeatureClass, NamedEnum
from ridgeline.errors import InvalidRequestError
from ridgeline.v1 import common_pb2

Floats = NDArray[np.float64]
Codes = NDArray[np.uint8]
Ids = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]
Ways = str | Sequence[str] | Texts | None
Classes = FeatureClass | str | Collection[FeatureClass | str]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def as_floats(name: str, given: ArrayLike) -> Floats:
    try:
        parts: Any = given if isinstance(given, list | tuple) else [given]
        if any(np.ma.isMaskedArray(part) for part in parts):  # Or what is masked would be read.
            return np.asarray(np.ma.asarray(given, np.float64).filled(np.nan))
        return np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidRequestError(f"{name} must be an array of numbers: {error}") from None


def as_points(name: str, given: ArrayLike, *, needs_z: bool = True) -> Floats:
    """A row for each point."""
    array = as_floats(name, given)
    if array.shape == (0,):
        return np.empty((0, 3))
    if array.ndim in (1, 2) and array.shape[-1] in ((3,) if needs_z else (2, 3)):
        return np.atleast_2d(array)
    row = "x, y, z" if needs_z else "x, y and perhaps z"
    raise InvalidRequestError(
        f"{name} must be one point or a row for each, of {row}; its shape is {array.shape}"
    )


def as_ids(name: str, given: ArrayLike, bits: int = 64) -> Ids:
    # As objects, since NumPy makes floats of a list that has both small and huge integers.
    array = np.atleast_1d(given if isinstance(given, np.ndarray) else np.array(given, object))
    whole = array.dtype.kind in "iu" or all(isinstance(n, int | np.integer) for n in array.flat)
    if array.ndim != 1 or not whole or (array.size and (array.min() < 0 or array.max() >= 2**bits)):
        raise InvalidRequestError(f"{name} must be integers from 0 to 2**{bits} - 1")
    return array.astype(np.uint64)


def as_count(name: str, given: int | None, bits: int) -> int | None:
    return None if given is None else int(as_ids(name, given, bits)[0])


def as_codes(kind: type[NamedEnum], given: ArrayLike) -> Codes:
    values, places = np.unique(np.atleast_1d(given), return_inverse=True)
    return np.array([kind.of(value) for value in values.tolist()], np.uint8)[places]


def as_classes(given: Classes) -> list[Any]:
    # Options are read for every message, and an iterator would be empty the second time.
    if not isinstance(given, int | Collection):
        raise InvalidRequestError(f"classes must be one FeatureClass or a list, and not {given!r}")
    return [FeatureClass.of(one) for one in ([given] if isinstance(given, str | int) else given)]


def as_names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def spread(name: str, array: NDArray[_Scalar], count: int) -> NDArray[_Scalar]:
    """One row stands for all."""
    array = np.atleast_1d(array)
    if len(array) not in (1, count):
        raise InvalidRequestError(f"{name} has {len(array)} rows, and needs one or {count}")
    return np.broadcast_to(array, (count, *array.shape[1:]))


def as_column(name: str, given: ArrayLike, count: int) -> Floats:
    array = as_floats(name, given)
    if array.ndim > 1:
        raise InvalidRequestError(
            f"{name} must be a number or a column; its shape is {array.shape}"
        )
    return spread(name, array, count)


def as_triples(name: str, given: ArrayLike, count: int) -> Floats:
    array = as_floats(name, given)
    if array.ndim not in (1, 2) or (array.shape[-1] != 3 and array.size > 0):
        raise InvalidRequestError(
            f"{name} must have three numbers a row; its shape is {array.shape}"
        )
    return spread(name, array.reshape(-1, 3), count)


def as_ways(name: str, given: Ways, count: int) -> Texts:
    """With none, the column is empty, and so is every slice of it."""
    if given is None:
        return np.empty(0, object)
    array = np.asarray(given, object)
    if array.ndim > 1 or not all(isinstance(way, str) for way in array.flat):
        raise InvalidRequestError(f'{name} must be an id, or a column of ids with "" for none')
    return spread(name, array, count)


def common_length(*arrays: NDArray[Any]) -> int:
    return next((len(array) for array in arrays if array.ndim and len(array) != 1), 1)


def slices(count: int, most: int) -> Iterator[slice]:
    """There is one even for no items, so that the server still checks the options."""
    return (slice(first, first + most) for first in range(0, max(count, 1), most))


def put_floats(message: Message, field: str, column: Floats) -> None:
    """Packed doubles are the array's own bytes, which parse far faster than Python floats."""
    head = bytearray()
    for number in (message.DESCRIPTOR.fields_by_name[field].number << 3 | 2, 8 * len(column)):
        rest = number
        while rest > 0x7F:
            head.append(rest & 0x7F | 0x80)
            rest >>= 7
        head.append(rest)
    message.MergeFromString(bytes(head) + column.astype("<f8", copy=False).tobytes())


def to_points(rows: Floats, ways: Iterable[str] = ()) -> common_pb2.Points:
    points = common_pb2.Points(way_ids=list(ways))
    for axis, column in zip("xyz", rows.T, strict=False):
        put_floats(points, axis, column)
    return points


def to_places(name: str, given: ArrayLike, ways: Ways = None) -> common_pb2.Points:
    """For points that need no heights."""
    places = as_points(name, given, needs_z=False)
    return to_points(places, as_ways(f"the ways of {name}", ways, len(places)))


def floats(column: Sequence[float]) -> Floats:
    return np.array(column[:], np.float64)


def codes(column: Sequence[int]) -> Codes:
    return np.frombuffer(bytearray(column[:]), np.uint8)


def ids(column: Sequence[int]) -> Ids:
    return np.array(column[:], np.uint64)


def texts(column: Sequence[str]) -> Texts:
    return np.array(column[:], object)


def rows(points: common_pb2.Points) -> Floats:
    """Read as a message with no known fields, each column is its array's own bytes."""
    fields = UnknownFieldSet(Empty.FromString(points.SerializeToString()))
    packed = {fields[i].field_number: fields[i].data for i in range(len(fields))}
    axes = (points.X_FIELD_NUMBER, points.Y_FIELD_NUMBER, points.Z_FIELD_NUMBER)
    return np.column_stack([np.frombuffer(packed.get(axis, b""), "<f8") for axis in axes])
