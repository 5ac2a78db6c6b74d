"""The cost of routes that are given, and routes that are planned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ridgeline import _columns as columns
from ridgeline._columns import Classes, Codes, Floats, Ids, Mask, Texts
from ridgeline._query import Answer, Query, Setting, joined, merge
from ridgeline.collisions import read_poses
from ridgeline.enums import RouteStatus
from ridgeline.errors import InvalidRequestError
from ridgeline.v1 import routes_pb2, travel_pb2

Paths = ArrayLike | Sequence[ArrayLike]
"""One route, as a row for each point; or several, which need not have as many points each."""


@dataclass(frozen=True, eq=False)
class Obstructions:
    """The first thing that stops each route."""

    cause: Codes
    leg: Ids
    distance_m: Floats
    points: Floats
    feature_class: Codes
    feature_id: Texts


@dataclass(frozen=True, eq=False)
class Crossings:
    """A row for each stretch in which a route is in, over or under a feature."""

    route: Ids
    feature_class: Codes
    feature_id: Texts
    entry_m: Floats
    exit_m: Floats


@dataclass(frozen=True, eq=False)
class RoutePoses:
    """A row for each pose of a body of the mover's size, along the routes that are OK."""

    route: Ids
    time_s: Floats
    positions: Floats
    """Of the middle of its underside, with absolute heights."""
    angles_deg: Floats
    ways: Texts


@dataclass(frozen=True, eq=False)
class Route:
    """One route, for an entity to follow. With no times, it takes the mover's own."""

    path: ArrayLike
    ways: Sequence[str] = ()
    times_s: ArrayLike = ()

    def to_message(self) -> routes_pb2.Routes:
        points = columns.to_points(columns.as_points("path", self.path, needs_z=False))
        route = routes_pb2.Routes(points=points, way_ids=self.ways)
        columns.put_floats(route, "times_s", columns.as_floats("times_s", self.times_s).ravel())
        return route


@dataclass(frozen=True, eq=False)
class _Figures(Answer):
    status: Codes
    """Of RouteStatus. What is not known is NaN."""
    length_m: Floats
    ascent_m: Floats
    descent_m: Floats
    max_grade: Floats
    time_s: Floats
    penalty_s: Floats
    exposed_m: Floats
    exposed_s: Floats
    obstructions: Obstructions

    @property
    def ok(self) -> Mask:
        return np.equal(self.status, RouteStatus.OK)


@dataclass(frozen=True, eq=False)
class Costs(_Figures):
    crossings: Crossings | None
    times_s: list[Floats] | None
    """When each point of each route is reached."""
    poses: RoutePoses | None


@dataclass(frozen=True, eq=False)
class Routes(_Figures):
    paths: list[Floats]
    """Empty for a route that was not found. Heights are never above the ground."""
    ways: list[list[str]]
    """For each leg of each, the id of the way that it follows, or else ""."""
    nodes: Ids
    cell_size_m: Floats
    snap_distance_m: Floats
    times_s: list[Floats]
    """When each point of each is reached."""

    def route(self, index: int) -> Route:
        return Route(self.paths[index], self.ways[index], self.times_s[index])


def _flatten(name: str, given: Any) -> tuple[Floats, list[int]]:
    """All the points, and how many each route has."""
    if isinstance(given, np.ndarray) and given.ndim == 3:
        points = given.reshape(-1, given.shape[2])
        return columns.as_points(name, points, needs_z=False), [given.shape[1]] * len(given)
    given = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(item, Sized) for item in given):
        raise InvalidRequestError(f"{name} must be one route, a row for each point, or several")
    is_one = any(len(item) > 0 and np.isscalar(item[0]) for item in given)
    paths = [
        columns.as_points(name, path, needs_z=False) for path in ([given] if is_one else given)
    ]
    known = [path for path in paths if len(path) > 0]
    if len({path.shape[1] for path in known}) > 1:
        raise InvalidRequestError(f"some of the {name} have z, and some do not")
    return np.concatenate(known or [np.empty((0, 2))]), [len(path) for path in paths]


def _split(
    name: str,
    given: Paths,
    ways: Sequence[Sequence[str]] | None,
    most: int,
    point_ways: Sequence[Sequence[str]] | None = None,
) -> Iterator[routes_pb2.Routes]:
    """A route is never cut."""
    points, counts = _flatten(name, given)
    if ways is not None and (
        any(isinstance(legs, str) for legs in ways)
        or [len(legs) for legs in ways] != [max(count - 1, 0) for count in counts]
    ):
        raise InvalidRequestError("ways must have a list for each route, with an id for each leg")
    if point_ways is not None and (
        any(isinstance(own, str) for own in point_ways)
        or [len(own) for own in point_ways] != counts
    ):
        raise InvalidRequestError(
            "ways must have a list for each route, with an id for each waypoint"
        )
    starts = np.cumsum([0, *counts])
    first = 0
    while True:
        fitting = int(np.searchsorted(starts, starts[first] + most, side="right")) - 1
        end = min(max(fitting, first + 1), first + most, len(counts))
        yield routes_pb2.Routes(
            points=columns.to_points(
                points[starts[first] : starts[end]],
                [way for own in (point_ways or [])[first:end] for way in own],
            ),
            point_counts=counts[first:end],
            way_ids=[way for legs in (ways or [])[first:end] for way in legs],
        )
        if (first := end) == len(counts):
            return


def _read_figures(reply: Any) -> dict[str, Any]:
    costs: routes_pb2.RouteCosts = reply.costs
    stops = costs.obstructions
    return {
        "terrain_hash": reply.terrain_hash,
        "edit_number": reply.edit_number,
        "status": columns.codes(costs.statuses),
        "length_m": columns.floats(costs.lengths_m),
        "ascent_m": columns.floats(costs.ascents_m),
        "descent_m": columns.floats(costs.descents_m),
        "max_grade": columns.floats(costs.max_grades),
        "time_s": columns.floats(costs.times_s),
        "penalty_s": columns.floats(costs.penalties_s),
        "exposed_m": columns.floats(costs.exposed_m),
        "exposed_s": columns.floats(costs.exposed_s),
        "obstructions": Obstructions(
            columns.codes(stops.causes),
            columns.ids(stops.legs),
            columns.floats(stops.distances_m),
            columns.rows(stops.points),
            columns.codes(stops.classes),
            columns.texts(stops.feature_ids),
        ),
    }


def _route_of_rows(counts: Sequence[int]) -> Ids:
    return np.repeat(np.arange(len(counts), dtype=np.uint64), np.array(counts[:], np.intp))


def _by_route(times_s: Sequence[float], counts: Sequence[int]) -> list[Floats]:
    return np.split(columns.floats(times_s), np.cumsum(counts, dtype=np.intp))[:-1]


def _read_crossings(crossings: routes_pb2.Crossings) -> Crossings:
    return Crossings(
        _route_of_rows(crossings.counts),
        columns.codes(crossings.classes),
        columns.texts(crossings.feature_ids),
        columns.floats(crossings.entries_m),
        columns.floats(crossings.exits_m),
    )


def ask_costs(
    setting: Setting,
    routes: Paths,
    options: travel_pb2.TravelOptions,
    ways: Sequence[Sequence[str]] | None,
    crossings: bool | Classes,
    times: bool = False,
    pose_step_s: float | None = None,
) -> Query[Costs]:
    classes = [] if isinstance(crossings, bool) else columns.as_classes(crossings)
    wants_crossings = crossings is True or len(classes) > 0

    def read(reply: routes_pb2.CostRoutesResponse) -> Costs:
        crossed = _read_crossings(reply.crossings) if wants_crossings else None
        counts = [count for part in parts for count in part.routes.point_counts]
        posed = reply.poses
        return Costs(
            **_read_figures(reply),
            crossings=crossed,
            times_s=_by_route(reply.times_s, counts) if times or pose_step_s is not None else None,
            poses=None
            if pose_step_s is None
            else RoutePoses(
                _route_of_rows(posed.counts),
                columns.floats(posed.times_s),
                *read_poses(posed.poses),
            ),
        )

    parts = [
        routes_pb2.CostRoutesRequest(
            frame=setting.frame,
            options=options,
            routes=part,
            want_crossings=wants_crossings,
            crossing_classes=classes,
            want_times=times,
            pose_step_s=pose_step_s,
        )
        for part in _split("routes", routes, ways, setting.sizes.items)
    ]
    return Query(parts, routes_pb2.CostRoutesResponse, joined(read))


def _read_routes(replies: Sequence[routes_pb2.PlanRoutesResponse]) -> Routes:
    paths: list[Floats] = []
    ways: list[list[str]] = []
    # Reply by reply, since one in which no leg follows a way may leave that column out.
    for reply in replies:
        points, way_ids, first = columns.rows(reply.routes.points), iter(reply.routes.way_ids), 0
        for count in reply.routes.point_counts:
            paths.append(points[first : first + count])
            ways.append([next(way_ids, "") for _ in range(count - 1)])
            first += count
    whole = merge(replies)
    return Routes(
        **_read_figures(whole),
        paths=paths,
        ways=ways,
        nodes=columns.ids(whole.nodes),
        cell_size_m=columns.floats(whole.cell_sizes_m),
        snap_distance_m=columns.floats(whole.snap_distances_m),
        times_s=_by_route(whole.routes.times_s, whole.routes.point_counts[:]),
    )


def ask_routes(
    setting: Setting, waypoints: Paths, ways: Sequence[Sequence[str]] | None, **fields: Any
) -> Query[Routes]:
    parts = [
        routes_pb2.PlanRoutesRequest(frame=setting.frame, waypoints=part, **fields)
        for part in _split("waypoints", waypoints, None, setting.sizes.items, ways)
    ]
    return Query(parts, routes_pb2.PlanRoutesResponse, _read_routes)
