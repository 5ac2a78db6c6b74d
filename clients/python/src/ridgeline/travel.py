"""Who travels, and what they keep away from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from ridgeline import _columns as columns
from ridgeline._columns import Classes
from ridgeline._query import wire
from ridgeline.enums import Access, Fording, MoverProfile, Surface
from ridgeline.sight import SightOptions
from ridgeline.v1 import travel_pb2


@dataclass(frozen=True)
class Mover:
    """A profile, and what to change in it. docs/routes.md gives each one's figures."""

    profile: MoverProfile | str = MoverProfile.FOOT
    width_m: float | None = None
    height_m: float | None = None
    max_uphill_grade: float | None = None
    max_downhill_grade: float | None = None
    max_road_grade: float | None = None
    speeds_m_per_s: Mapping[Surface | str, float] = field(default_factory=dict)
    fording: Fording | str | None = None
    obeys_oneway: bool | None = None
    ignore: Classes = ()
    radius_m: float | None = None
    """This and the next three are for a flyer."""
    air_speed_m_per_s: float | None = None
    ceiling_m: float | None = None
    max_altitude_m: float | None = None
    access: Access | str | None = None
    length_m: float = 0
    """With it, it keeps room off the ways for a body of its size to turn and lean."""
    max_climb_grade: float | None = None
    """This and the next two are for a flyer too."""
    max_descent_grade: float | None = None
    turn_radius_m: float = 0

    def to_message(self) -> travel_pb2.Mover:
        flight = travel_pb2.Flight(
            radius_m=self.radius_m,
            speed_m_per_s=self.air_speed_m_per_s,
            ceiling_m=self.ceiling_m,
            max_altitude_m=self.max_altitude_m,
            max_climb_grade=self.max_climb_grade,
            max_descent_grade=self.max_descent_grade,
            turn_radius_m=self.turn_radius_m,
        )
        return travel_pb2.Mover(
            profile=wire(MoverProfile.of(self.profile)),
            length_m=self.length_m,
            width_m=self.width_m,
            height_m=self.height_m,
            max_uphill_grade=self.max_uphill_grade,
            max_downhill_grade=self.max_downhill_grade,
            max_road_grade=self.max_road_grade,
            speeds=[
                travel_pb2.SurfaceSpeed(surface=wire(Surface.of(surface)), speed_m_per_s=speed)
                for surface, speed in self.speeds_m_per_s.items()
            ],
            fording=None if self.fording is None else wire(Fording.of(self.fording)),
            access=None if self.access is None else wire(Access.of(self.access)),
            obeys_oneway=wire(self.obeys_oneway),
            ignored_classes=columns.as_classes(self.ignore),
            flight=flight if flight.ByteSize() else None,
        )


@dataclass(frozen=True, eq=False)
class AvoidedArea:
    corners: ArrayLike
    """One point, a segment, or the corners of a polygon."""
    within_m: float = 0
    penalty_s_per_m: float | None = None
    """Without one, the area is impassable."""

    def to_message(self) -> travel_pb2.AvoidedArea:
        return travel_pb2.AvoidedArea(
            corners=columns.to_points(columns.as_points("corners", self.corners, needs_z=False)),
            within_m=self.within_m,
            penalty_s_per_m=self.penalty_s_per_m,
        )


@dataclass(frozen=True, eq=False)
class Threats:
    observers: ArrayLike
    range_m: float | None = None
    penalty_s_per_s: float | None = None
    cell_size_m: float | None = None
    options: SightOptions = field(default_factory=SightOptions)

    def to_message(self) -> travel_pb2.Threats:
        return travel_pb2.Threats(
            observers=columns.to_points(columns.as_points("threats", self.observers)),
            options=self.options.to_message(),
            range_m=self.range_m,
            cell_size_m=self.cell_size_m,
            penalty_s_per_s=self.penalty_s_per_s,
        )


def travel_options(
    mover: Mover | MoverProfile | str, avoid: Sequence[AvoidedArea], threats: Threats | None
) -> travel_pb2.TravelOptions:
    return travel_pb2.TravelOptions(
        mover=(mover if isinstance(mover, Mover) else Mover(mover)).to_message(),
        avoid=[area.to_message() for area in avoid],
        threats=None if threats is None else threats.to_message(),
    )
