"""The contacts of one step of a simulation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline import _columns as columns
from ridgeline._columns import Classes, Codes, Floats, Ids, Texts, Ways
from ridgeline._query import Answer, Query, Setting, joined
from ridgeline.enums import EntityShape
from ridgeline.errors import InvalidRequestError
from ridgeline.v1 import collisions_pb2


@dataclass(frozen=True, eq=False)
class Bodies:
    """Entities' shapes. Each field is one value for all, or a column.

    A sphere needs a radius; a cylinder a radius and a height; a capsule a radius and a length or a
    height; and a box its three sides. Two entities are tested if each one's mask has a bit of the
    other's layers, and by default every bit is set.
    """

    shape: ArrayLike
    radius_m: ArrayLike | None = None
    length_m: ArrayLike | None = None
    width_m: ArrayLike | None = None
    height_m: ArrayLike | None = None
    layers: ArrayLike | None = None
    mask: ArrayLike | None = None

    def to_columns(self, count: int) -> dict[str, NDArray[Any]]:
        """Those that are given, by name."""
        found: dict[str, NDArray[Any]] = {
            "shape": columns.spread("shape", columns.as_codes(EntityShape, self.shape), count)
        }
        for name in ("radius_m", "length_m", "width_m", "height_m"):
            if (sizes := getattr(self, name)) is not None:
                found[name] = columns.as_column(name, sizes, count)
        for name in ("layers", "mask"):
            if (bits := getattr(self, name)) is not None:
                found[name] = columns.spread(name, columns.as_ids(name, bits, 32), count)
        return found


@dataclass(frozen=True, kw_only=True)
class CollisionOptions:
    proximity_m: float = 0
    """Also report the pairs that come this near without touching."""
    support_tolerance_m: float | None = None
    ignore: Classes = ()
    ground_layers: int | None = None
    feature_layers: int | None = None
    ignore_entities: bool = False
    max_contacts: int | None = None

    def to_message(self) -> collisions_pb2.CollisionOptions:
        return collisions_pb2.CollisionOptions(
            proximity_m=self.proximity_m,
            support_tolerance_m=self.support_tolerance_m,
            ignored_classes=columns.as_classes(self.ignore),
            ground_layers=columns.as_count("ground_layers", self.ground_layers, 32),
            feature_layers=columns.as_count("feature_layers", self.feature_layers, 32),
            ignore_entities=self.ignore_entities,
            max_contacts=columns.as_count("max_contacts", self.max_contacts, 64),
        )


@dataclass(frozen=True, eq=False)
class _Pairs:
    a: Ids
    kind: Codes
    """The ContactKind of what a meets."""
    b: Ids
    """0 unless that is an entity."""
    feature_id: Texts
    feature_class: Codes
    time: Floats
    """As a share of the step."""
    normals: Floats
    """From b to a."""

    def __len__(self) -> int:
        return len(self.a)


@dataclass(frozen=True, eq=False)
class Contacts(_Pairs):
    depth_m: Floats
    points: Floats


@dataclass(frozen=True, eq=False)
class Proximities(_Pairs):
    separation_m: Floats
    points_on_a: Floats
    points_on_b: Floats


@dataclass(frozen=True, eq=False)
class Collisions(Answer):
    status: Codes
    """Of EntityStatus, for each entity."""
    contacts: Contacts
    proximities: Proximities


_FIELDS = {
    "shape": "shapes",
    "radius_m": "radii_m",
    "length_m": "lengths_m",
    "width_m": "widths_m",
    "height_m": "heights_m",
    "mask": "masks",
}


def _poses(
    positions: Floats | None, angles: Floats | None, ways: Texts, part: slice
) -> collisions_pb2.Poses:
    poses = collisions_pb2.Poses(
        positions=None if positions is None else columns.to_points(positions[part], ways[part])
    )
    if angles is not None:
        for axis, field in enumerate(("headings_deg", "pitches_deg", "rolls_deg")):
            columns.put_floats(poses, field, angles[part, axis])
    return poses


def read_poses(poses: collisions_pb2.Poses) -> tuple[Floats, Floats, Texts]:
    """Their positions, their rows of heading, pitch and roll, and their ways."""
    angles = (poses.headings_deg, poses.pitches_deg, poses.rolls_deg)
    return (
        columns.rows(poses.positions),
        np.column_stack([columns.floats(column) for column in angles]),
        columns.texts(poses.positions.way_ids),
    )


def _read_pairs(found: Any) -> tuple[Ids, Codes, Ids, Texts, Codes, Floats, Floats]:
    pairs: collisions_pb2.Pairs = found.pairs
    return (
        columns.ids(pairs.a_ids),
        columns.codes(pairs.kinds),
        columns.ids(pairs.b_ids),
        columns.texts(pairs.feature_ids),
        columns.codes(pairs.classes),
        columns.floats(found.times),
        columns.rows(found.normals),
    )


def _read(reply: collisions_pb2.DetectCollisionsResponse) -> Collisions:
    touch, near = reply.contacts, reply.proximities
    return Collisions(
        reply.terrain_hash,
        reply.edit_number,
        columns.codes(reply.statuses),
        Contacts(*_read_pairs(touch), columns.floats(touch.depths_m), columns.rows(touch.points)),
        Proximities(
            *_read_pairs(near),
            columns.floats(near.separations_m),
            columns.rows(near.points_on_a),
            columns.rows(near.points_on_b),
        ),
    )


def ask_collisions(
    setting: Setting,
    bodies: Bodies,
    start: ArrayLike,
    end: ArrayLike | None,
    angles_deg: ArrayLike | None,
    end_angles_deg: ArrayLike | None,
    ways: tuple[Ways, Ways],
    ids: ArrayLike | None,
    options: CollisionOptions,
) -> Query[Collisions]:
    starts = columns.as_points("start", start)
    count = len(starts)
    optional = {"end": end, "angles_deg": angles_deg, "end_angles_deg": end_angles_deg}
    ends, angles, end_angles = (
        None if given is None else columns.as_triples(name, given, count)
        for name, given in optional.items()
    )
    start_ways, end_ways = (
        columns.as_ways("ways", ways[0], count),
        columns.as_ways("end_ways", ways[1], count),
    )
    table = bodies.to_columns(count)
    if ids is not None:
        table["ids"] = columns.as_ids("ids", ids)
        if len(table["ids"]) != count:
            raise InvalidRequestError(f"there are {len(table['ids'])} ids for {count} entities")

    def request(part: slice) -> collisions_pb2.DetectCollisionsRequest:
        entities = collisions_pb2.Entities(
            start=_poses(starts, angles, start_ways, part),
            end=_poses(ends, end_angles, end_ways, part),
        )
        for name, column in table.items():
            field = _FIELDS.get(name, name)
            if column.dtype.kind == "f":
                columns.put_floats(entities, field, column[part])
            else:
                getattr(entities, field).extend(column[part].tolist())
        return collisions_pb2.DetectCollisionsRequest(
            frame=setting.frame,
            options=options.to_message(),
            entities=entities,
            more=part.stop < count,
        )

    parts = [request(part) for part in columns.slices(count, setting.sizes.items)]
    return Query(parts, collisions_pb2.DetectCollisionsResponse, joined(_read))
