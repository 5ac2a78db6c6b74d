"""Sight lines, one by one or as a matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ridgeline import _columns as columns
from ridgeline._columns import Classes, Codes, Floats, Mask, Texts, Ways
from ridgeline._query import Answer, Query, Setting, joined
from ridgeline.enums import SightStatus
from ridgeline.errors import InvalidRequestError
from ridgeline.v1 import sight_pb2


@dataclass(frozen=True, kw_only=True)
class SightOptions:
    flat_earth: bool = False
    refraction: float | None = None
    """By default 1/7, for light. Radio uses 0.25."""
    ignore: Classes = ()
    sample_spacing_m: float | None = None
    """Asks for sampled sight, which is approximate."""
    attenuate: bool = False
    """Asks for transmittances, as the next two also do."""
    visibility_m: float | None = None
    min_transmittance: float | None = None
    """A line that passes less is obscured. By default 0.05; with 0, only solids hide."""

    @property
    def attenuates(self) -> bool:
        return self.attenuate or (self.visibility_m, self.min_transmittance) != (None, None)

    def to_message(self) -> sight_pb2.SightOptions:
        attenuation = sight_pb2.Attenuation(
            visibility_m=self.visibility_m, min_transmittance=self.min_transmittance
        )
        return sight_pb2.SightOptions(
            flat_earth=self.flat_earth,
            refraction=self.refraction,
            ignored_classes=columns.as_classes(self.ignore),
            sample_spacing_m=self.sample_spacing_m,
            attenuation=attenuation if self.attenuates else None,
        )


@dataclass(frozen=True, kw_only=True)
class FieldOfView:
    """What a sensor covers. Limits count from its aim, and azimuths run clockwise."""

    min_azimuth_deg: float | None = None
    max_azimuth_deg: float | None = None
    min_elevation_deg: float | None = None
    max_elevation_deg: float | None = None
    min_range_m: float = 0
    max_range_m: float | None = None
    heading_deg: float = 0
    """This and the next two are its aim."""
    pitch_deg: float = 0
    roll_deg: float = 0

    def to_message(self) -> sight_pb2.FieldOfView:
        return sight_pb2.FieldOfView(**asdict(self))


@dataclass(frozen=True, eq=False)
class Hits:
    """Numbers are NaN, classes NONE and ids empty where nothing is hit."""

    points: Floats
    distance_m: Floats
    feature_class: Codes
    feature_id: Texts
    """Empty for bare ground too."""


@dataclass(frozen=True, eq=False)
class Sight(Answer):
    status: Codes
    """Of SightStatus."""
    hits: Hits | None
    transmittance: Floats | None

    @property
    def visible(self) -> Mask:
        return np.equal(self.status, SightStatus.VISIBLE)


@dataclass(frozen=True, eq=False)
class PairDetails:
    status: Codes
    feature_class: Codes
    feature_id: Texts
    transmittance: Floats | None


@dataclass(frozen=True, eq=False)
class SightMatrix(Answer):
    """Its tables have a row for each observer, and a column for each target."""

    visible: Mask
    observer_status: Codes
    """Of PointStatus. A point that is not OK sees nothing, and nothing sees it."""
    target_status: Codes
    no_data: Mask | None
    details: PairDetails | None


def read_hits(reply: Any) -> Hits:
    return Hits(
        columns.rows(reply.hits),
        columns.floats(reply.hit_distances_m),
        columns.codes(reply.hit_classes),
        columns.texts(reply.hit_feature_ids),
    )


def as_lines(observers: ArrayLike, targets: ArrayLike) -> tuple[Floats, Floats]:
    starts, ends = columns.as_points("observers", observers), columns.as_points("targets", targets)
    count = columns.common_length(starts, ends)
    return columns.spread("observers", starts, count), columns.spread("targets", ends, count)


def ways_of_ends(ways: tuple[Ways, Ways], observers: int, targets: int) -> tuple[Texts, Texts]:
    return columns.as_ways("observer_ways", ways[0], observers), columns.as_ways(
        "target_ways", ways[1], targets
    )


def ask_sight(
    setting: Setting,
    observers: ArrayLike,
    targets: ArrayLike,
    ways: tuple[Ways, Ways],
    options: SightOptions,
    hits: bool,
) -> Query[Sight]:
    starts, ends = as_lines(observers, targets)
    start_ways, end_ways = ways_of_ends(ways, len(starts), len(ends))

    def read(reply: sight_pb2.CheckSightResponse) -> Sight:
        return Sight(
            reply.terrain_hash,
            reply.edit_number,
            columns.codes(reply.statuses),
            read_hits(reply) if hits else None,
            columns.floats(reply.transmittances) if options.attenuates else None,
        )

    parts = [
        sight_pb2.CheckSightRequest(
            frame=setting.frame,
            options=options.to_message(),
            observers=columns.to_points(starts[part], start_ways[part]),
            targets=columns.to_points(ends[part], end_ways[part]),
            want_hits=hits,
        )
        for part in columns.slices(len(starts), setting.sizes.items)
    ]
    return Query(parts, sight_pb2.CheckSightResponse, joined(read))


def _blank_details(shape: tuple[int, int], attenuates: bool) -> PairDetails:
    return PairDetails(
        np.empty(shape, np.uint8),
        np.empty(shape, np.uint8),
        np.empty(shape, object),
        np.empty(shape) if attenuates else None,
    )


def _paste(
    reply: sight_pb2.CheckSightMatrixResponse, block: tuple[slice, slice], whole: SightMatrix
) -> None:
    shape = whole.visible[block].shape
    whole.observer_status[block[0]] = columns.codes(reply.observer_statuses)
    whole.target_status[block[1]] = columns.codes(reply.target_statuses)
    for table, bits in ((whole.visible, reply.visible), (whole.no_data, reply.no_data)):
        if table is not None:
            packed = np.frombuffer(bits, np.uint8).reshape(shape[0], reply.row_bytes)
            table[block] = np.unpackbits(packed, axis=1, count=shape[1], bitorder="little")
    if (details := whole.details) is not None:
        details.status[block] = columns.codes(reply.statuses).reshape(shape)
        details.feature_class[block] = columns.codes(reply.hit_classes).reshape(shape)
        details.feature_id[block] = columns.texts(reply.hit_feature_ids).reshape(shape)
        if details.transmittance is not None:
            details.transmittance[block] = columns.floats(reply.transmittances).reshape(shape)


def ask_matrix(
    setting: Setting,
    observers: ArrayLike,
    targets: ArrayLike,
    ways: tuple[Ways, Ways],
    options: SightOptions,
    views: FieldOfView | Sequence[FieldOfView],
    max_range_m: float | None,
    no_data: bool,
    details: bool,
) -> Query[SightMatrix]:
    starts, ends = columns.as_points("observers", observers), columns.as_points("targets", targets)
    shape = (len(starts), len(ends))
    start_ways, end_ways = ways_of_ends(ways, *shape)
    limits = [view.to_message() for view in ([views] if isinstance(views, FieldOfView) else views)]
    if len(limits) not in (0, 1, len(starts)):
        raise InvalidRequestError(f"there are {len(limits)} views for {len(starts)} observers")
    side = setting.sizes.items // 2
    pairs = min(setting.sizes.pairs, side) if details else setting.sizes.pairs
    width = min(max(len(ends), 1), side, pairs)
    blocks = [
        (down, across)
        for down in columns.slices(len(starts), min(pairs // width, side))
        for across in columns.slices(len(ends), width)
    ]

    def read(replies: Sequence[sight_pb2.CheckSightMatrixResponse]) -> SightMatrix:
        whole = SightMatrix(
            replies[-1].terrain_hash,
            replies[-1].edit_number,
            np.empty(shape, bool),
            np.empty(shape[0], np.uint8),
            np.empty(shape[1], np.uint8),
            np.empty(shape, bool) if no_data else None,
            _blank_details(shape, options.attenuates) if details else None,
        )
        for reply, block in zip(replies, blocks, strict=True):
            _paste(reply, block, whole)
        return whole

    parts = [
        sight_pb2.CheckSightMatrixRequest(
            frame=setting.frame,
            options=options.to_message(),
            observers=columns.to_points(starts[down], start_ways[down]),
            targets=columns.to_points(ends[across], end_ways[across]),
            max_range_m=max_range_m,
            want_no_data=no_data,
            want_details=details,
            views=limits[down] if len(limits) > 1 else limits,
        )
        for down, across in blocks
    ]
    return Query(parts, sight_pb2.CheckSightMatrixResponse, read)
