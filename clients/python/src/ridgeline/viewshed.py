from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import grpc
import numpy as np
from numpy.typing import NDArray

from ridgeline._columns import Codes, Floats, Mask
from ridgeline._connection import Connection
from ridgeline._query import Answer
from ridgeline.enums import SightStatus
from ridgeline.v1.viewshed_pb2 import StreamViewshedRequest, StreamViewshedResponse


@dataclass(frozen=True, eq=False)
class Viewshed(Answer):
    """A grid in the working frame, whose first row is the northmost."""

    status: Codes
    """Of SightStatus."""
    x_m: Floats
    """Of each column's centre."""
    y_m: Floats
    cell_size_m: tuple[float, float]
    observer_m: tuple[float, float]
    crs_wkt: str
    transmittance: NDArray[np.float32] | None
    elevation_m: NDArray[np.float32] | None
    surface_class: Codes | None

    @property
    def visible(self) -> Mask:
        return np.equal(self.status, SightStatus.VISIBLE)


def _blank(first: StreamViewshedResponse, request: StreamViewshedRequest) -> Viewshed:
    grid = first.grid
    shape = (grid.rows, grid.columns)
    return Viewshed(
        first.terrain_hash,
        first.edit_number,
        np.empty(shape, np.uint8),
        grid.first_x_m + grid.cell_x_m * np.arange(grid.columns, dtype=np.float64),
        grid.first_y_m - grid.cell_y_m * np.arange(grid.rows, dtype=np.float64),
        (grid.cell_x_m, grid.cell_y_m),
        (grid.observer_x_m, grid.observer_y_m),
        grid.crs_wkt,
        np.empty(shape, np.float32) if request.options.HasField("attenuation") else None,
        np.empty(shape, np.float32) if request.want_relief else None,
        np.empty(shape, np.uint8) if request.want_relief else None,
    )


def _assemble(tiles: Iterator[StreamViewshedResponse], request: StreamViewshedRequest) -> Viewshed:
    first = next(tiles)
    whole = _blank(first, request)
    for tile in itertools.chain([first], tiles):
        rows = slice(tile.first_row, tile.first_row + tile.rows)
        place = (rows, slice(tile.first_column, tile.first_column + tile.columns))
        shape = (tile.rows, tile.columns)
        whole.status[place] = np.frombuffer(tile.statuses, np.uint8).reshape(shape)
        if whole.transmittance is not None:
            whole.transmittance[place] = np.reshape(tile.transmittances[:], shape)
        if whole.elevation_m is not None and whole.surface_class is not None:
            whole.elevation_m[place] = np.reshape(tile.elevations_m[:], shape)
            whole.surface_class[place] = np.frombuffer(tile.surface_classes, np.uint8).reshape(
                shape
            )
    return whole


def fetch_viewshed(connection: Connection, request: StreamViewshedRequest) -> Viewshed:
    deadline = connection.next_deadline()
    attempt = 1
    while True:
        call = connection.start(
            "unary_stream", "StreamViewshed", request, StreamViewshedResponse, deadline
        )
        tiles_read = itertools.count()
        try:
            tiles = (connection.vet(tile) for tile, _ in zip(call, tiles_read, strict=False))
            return _assemble(tiles, request)
        except grpc.RpcError as error:
            had_begun = next(tiles_read) > 0
            connection.pause_or_raise(error, attempt, deadline, grpc_has_retried=not had_begun)
            attempt += 1
        finally:
            call.cancel()
