"""What a scene tells its members, and what that adds up to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ridgeline import _columns as columns
from ridgeline._columns import Floats, Ids, Texts
from ridgeline.enums import Cause, ContactKind, FeatureClass, PointStatus, RouteEventKind
from ridgeline.errors import RidgelineError, error_for
from ridgeline.routes import Route
from ridgeline.v1 import edits_pb2, scenes_pb2

_Pair = tuple[int, int]


@dataclass(frozen=True)
class CollisionEvent:
    id: int
    """The same for its beginning and its end, and for every member."""
    ends: bool
    time_s: float
    a: int
    kind: ContactKind
    b: int
    feature_id: str
    feature_class: FeatureClass
    depth_m: float
    normal: tuple[float, float, float]
    point: tuple[float, float, float]


def _read_event(event: scenes_pb2.CollisionEvent) -> CollisionEvent:
    return CollisionEvent(
        event.id,
        event.ends,
        event.time_s,
        event.a,
        ContactKind(event.kind),
        event.b,
        event.feature_id,
        FeatureClass(event.feature_class),
        event.depth_m,
        (event.normal.x, event.normal.y, event.normal.z),
        (event.point.x, event.point.y, event.point.z),
    )


@dataclass(frozen=True, eq=False)
class RouteEvent:
    """An entity's latest one is all that there is to know of its journey."""

    entity: int
    kind: RouteEventKind
    time_s: float
    route: Route
    """That it is on. Its times count from `start_s`."""
    start_s: float
    halt_s: float | None
    """When it stops short of that route's end."""
    cause: Cause
    feature_id: str
    feature_class: FeatureClass
    point: tuple[float, float, float]


def _read_route_event(event: scenes_pb2.RouteEvent) -> RouteEvent:
    route = event.route
    return RouteEvent(
        event.entity,
        RouteEventKind(event.kind),
        event.time_s,
        Route(columns.rows(route.points), route.way_ids[:], columns.floats(route.times_s)),
        event.start_s,
        event.halt_s if event.HasField("halt_s") else None,
        Cause(event.cause),
        event.feature_id,
        FeatureClass(event.feature_class),
        (event.point.x, event.point.y, event.point.z),
    )


@dataclass(frozen=True, eq=False)
class EntityPoses:
    """Where the last tick left every member's entities, in the order of their ids."""

    ids: Ids
    positions: Floats
    """Of their centres, with absolute heights."""
    angles_deg: Floats
    ways: Texts


def _each(pairs: scenes_pb2.SightPairs) -> Iterator[_Pair]:
    return zip(pairs.observers[:], pairs.targets[:], strict=True)


def _as_rows(pairs: Iterable[_Pair]) -> Ids:
    return np.array(list(pairs), np.uint64).reshape(-1, 2)


@dataclass(frozen=True)
class Tick:
    """What changed in one tick. Apply what ended before what began.

    A question that has nothing to report gives empty answers.
    """

    message: scenes_pb2.SceneReport

    @property
    def number(self) -> int:
        return self.message.tick

    @property
    def time_s(self) -> float:
        return self.message.time_s

    @property
    def placements(self) -> dict[int, PointStatus]:
        """Entities whose positions have changed status, as by leaving the terrain."""
        return {one.id: PointStatus(one.status) for one in self.message.placements}

    @property
    def errors(self) -> dict[str, RidgelineError]:
        """Questions whose answers are incomplete in this tick. The next one tries them again."""
        return {one.question: error_for(one.code, one.error) for one in self.message.errors}

    @property
    def routes(self) -> list[RouteEvent]:
        """Journeys that have started, arrived, been broken or ended."""
        return [_read_route_event(event) for event in self.message.routes]

    def gained(self, question: str) -> Ids:
        """A row of observer and target for each pair that has come into sight."""
        answers = (one for one in self.message.sight if one.question == question)
        return _as_rows(pair for answer in answers for pair in _each(answer.gained))

    def lost(self, question: str) -> Ids:
        answers = (one for one in self.message.sight if one.question == question)
        return _as_rows(pair for answer in answers for pair in _each(answer.lost))

    def collisions(self, question: str) -> list[CollisionEvent]:
        answers = (one for one in self.message.collisions if one.question == question)
        return [_read_event(event) for answer in answers for event in answer.events]

    def entered(self, question: str) -> Ids:
        answers = (one for one in self.message.areas if one.question == question)
        return np.array([entity for answer in answers for entity in answer.entered], np.uint64)

    def left(self, question: str) -> Ids:
        answers = (one for one in self.message.areas if one.question == question)
        return np.array([entity for answer in answers for entity in answer.left], np.uint64)


@dataclass
class News:
    """All that has happened since the last call that succeeded."""

    ticks: list[Tick] = field(default_factory=list)
    edits: list[edits_pb2.WorldEdit] = field(default_factory=list)
    caught_up: bool = False
    """Something was missed, by joining late, being cut off or reading too slowly. One of `ticks`
    stands for all of it, and its message has every edit that is in force."""
    poses: EntityPoses | None = None
    """If they were asked for."""


class SceneState:
    """The answers as of the latest tick."""

    def __init__(self) -> None:
        self.tick = 0
        self.time_s = 0.0
        self.misplaced: dict[int, PointStatus] = {}
        """Entities whose positions are not OK."""
        self._sight: dict[str, set[_Pair]] = defaultdict(set)
        self._collisions: dict[str, dict[int, scenes_pb2.CollisionEvent]] = defaultdict(dict)
        self._areas: dict[str, set[int]] = defaultdict(set)
        self.route_messages: dict[int, scenes_pb2.RouteEvent] = {}
        """The latest event of each entity that has a journey."""

    def journey(self, entity: int) -> RouteEvent | None:
        event = self.route_messages.get(entity)
        return None if event is None else _read_route_event(event)

    def sees(self, question: str, observer: int, target: int) -> bool:
        return (observer, target) in self._sight[question]

    def visible(self, question: str) -> Ids:
        """A row of observer and target for each pair in sight, in order."""
        return _as_rows(sorted(self._sight[question]))

    def collisions(self, question: str) -> list[CollisionEvent]:
        """The beginnings of those that have not ended."""
        return [_read_event(event) for event in self._collisions[question].values()]

    def inside(self, question: str) -> Ids:
        return np.array(sorted(self._areas[question]), np.uint64)

    def apply(self, report: scenes_pb2.SceneReport) -> None:
        """Takes a tick's report, or a snapshot if this is empty."""
        self.tick, self.time_s = report.tick, report.time_s
        for sight in report.sight:
            self._sight[sight.question].difference_update(_each(sight.lost))
            self._sight[sight.question].update(_each(sight.gained))
        for collisions in report.collisions:
            in_force = self._collisions[collisions.question]
            for event in collisions.events:
                in_force.pop(event.id, None)
                if not event.ends:
                    # A copy, which does not keep the whole report alive.
                    in_force.setdefault(event.id, scenes_pb2.CollisionEvent()).CopyFrom(event)
        for area in report.areas:
            self._areas[area.question].difference_update(area.left)
            self._areas[area.question].update(area.entered)
        for placement in report.placements:
            self.misplaced[placement.id] = PointStatus(placement.status)
            if self.misplaced[placement.id] is PointStatus.OK:
                del self.misplaced[placement.id]
        for news in report.routes:
            self.route_messages.pop(news.entity, None)
            if news.kind != scenes_pb2.ROUTE_EVENT_KIND_ENDED:
                self.route_messages.setdefault(news.entity, scenes_pb2.RouteEvent()).CopyFrom(news)

    def collisions_in_force(self) -> list[scenes_pb2.CollisionAnswer]:
        return [
            scenes_pb2.CollisionAnswer(question=question, events=events.values())
            for question, events in self._collisions.items()
            if events
        ]

    def changes_to(self, later: SceneState) -> scenes_pb2.SceneReport:
        """The report that would turn this into `later`. Collisions that have ended get its time."""
        report = scenes_pb2.SceneReport(tick=later.tick, time_s=later.time_s)
        for question in sorted({*self._sight, *later._sight}):
            seen, now_seen = self._sight[question], later._sight[question]
            if seen != now_seen:
                lost, gained = (_as_message(p) for p in (seen - now_seen, now_seen - seen))
                report.sight.add(question=question, lost=lost, gained=gained)
        for question in sorted({*self._collisions, *later._collisions}):
            before, after = self._collisions[question], later._collisions[question]
            if before.keys() != after.keys():
                ended = [before[key] for key in sorted(before.keys() - after.keys())]
                events = report.collisions.add(question=question, events=ended).events
                for event in events:
                    event.ends, event.time_s = True, later.time_s
                events.extend(after[key] for key in sorted(after.keys() - before.keys()))
        for question in sorted({*self._areas, *later._areas}):
            were, are = self._areas[question], later._areas[question]
            if were != are:
                left, entered = sorted(were - are), sorted(are - were)
                report.areas.add(question=question, left=left, entered=entered)
        for entity in sorted({*self.misplaced, *later.misplaced}):
            status = later.misplaced.get(entity, PointStatus.OK)
            if status != self.misplaced.get(entity):
                report.placements.add(id=entity, status=status)
        report.routes.extend(self._route_changes_to(later))
        return report

    def _route_changes_to(self, later: SceneState) -> Iterator[scenes_pb2.RouteEvent]:
        for entity in sorted({*self.route_messages, *later.route_messages}):
            if entity not in later.route_messages:
                yield scenes_pb2.RouteEvent(
                    entity=entity,
                    journey_id=self.route_messages[entity].journey_id,
                    kind=scenes_pb2.ROUTE_EVENT_KIND_ENDED,
                    time_s=later.time_s,
                )
            elif later.route_messages[entity] != self.route_messages.get(entity):
                yield later.route_messages[entity]


def _as_message(pairs: set[_Pair]) -> scenes_pb2.SightPairs:
    observers, targets = _as_rows(sorted(pairs)).T.tolist()
    return scenes_pb2.SightPairs(observers=observers, targets=targets)
