from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ridgeline import _columns as columns
from ridgeline._columns import Classes, Floats, Ways
from ridgeline._connection import Connection, mixed_terrains
from ridgeline._credentials import File, Tls, load_token
from ridgeline._parts import OnProgress
from ridgeline._query import Crs, Query, Result, Setting, make_frame, wire
from ridgeline.collisions import Bodies, CollisionOptions, Collisions, ask_collisions
from ridgeline.coverage import Coverage, fetch_coverage
from ridgeline.enums import HeightReference, MoverProfile, PlanMode
from ridgeline.errors import InvalidRequestError
from ridgeline.profiles import Profiles, ask_profiles
from ridgeline.rays import Rays, ask_rays
from ridgeline.reach import Reach, TravelTimes, fetch_reach, fetch_travel_times, search_options
from ridgeline.routes import Costs, Paths, Routes, ask_costs, ask_routes
from ridgeline.scene import Scene
from ridgeline.sight import FieldOfView, Sight, SightMatrix, SightOptions, ask_matrix, ask_sight
from ridgeline.streams import CollisionStream, CostStream, SightStream
from ridgeline.terrain import (
    Elevations,
    Feature,
    Info,
    ask_conversion,
    ask_elevation,
    read_feature,
    read_info,
)
from ridgeline.travel import AvoidedArea, Mover, Threats, travel_options
from ridgeline.v1 import (
    coverage_pb2,
    features_pb2,
    reach_pb2,
    scenes_pb2,
    service_pb2,
    viewshed_pb2,
)
from ridgeline.viewshed import Viewshed, as_sectors, fetch_viewshed


class Client:
    """Asks one server. It is safe to share between threads.

        with ridgeline.Client("127.0.0.1:50051", crs=4326) as client:
            seen = client.sight([1.5285, 42.5085, 300], targets).visible

    Points are rows of x, y, z, with longitude always x. A single point or number stands for a whole
    column of them. Results are columns in the same order, and a bad item gets a status. Requests of
    any size are split to suit the server's limits. `ways` and its like name the road, bridge or
    tunnel that each point is on, or "" for none.

    Args:
        crs: of positions: an EPSG code, "working" for the server's own metric frame, or None for
            that of its first terrain file.
        heights: "agl" (above the ground), "absolute" or "ellipsoid".
        timeout_s: for a whole call, however many messages it takes.
        wait_for_server: wait that long for one that is not up yet, instead of failing at once.
        max_attempts: for a query that finds the server lost or busy; from 1 to 5.
        tls: True trusts the usual authorities.
        token_file: its first token is sent, unless `token` is given.
        terrain_hash: refuse answers about any other terrain. Without it, a change is a warning.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        crs: Crs = None,
        heights: HeightReference | str = HeightReference.AGL,
        timeout_s: float = 60,
        wait_for_server: bool = False,
        max_attempts: int = 5,
        tls: Tls | bool = False,
        token: str | None = None,
        token_file: File | None = None,
        terrain_hash: str | None = None,
        name: str | None = None,
        traceparent: Callable[[], str | None] | None = None,
    ) -> None:
        self._frame = make_frame(crs, heights)
        self._connection = Connection(
            address,
            timeout_s=timeout_s,
            wait_for_server=wait_for_server,
            max_attempts=max_attempts,
            tls=Tls() if tls is True else tls or None,
            token=load_token(token, token_file),
            terrain_hash=terrain_hash,
            name=name,
            traceparent=traceparent,
        )

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the connection, which clients from `in_frame` and `in_scene` share."""
        self._connection.close()

    def in_frame(self, crs: Crs, heights: HeightReference | str = HeightReference.AGL) -> Client:
        """A client on the same connection, whose positions are in another frame."""
        other = copy.copy(self)
        other._frame = make_frame(crs, heights)
        return other

    def in_scene(self, name: str | None) -> Client:
        """A client on the same connection, whose calls see that scene's edits."""
        other = copy.copy(self)
        other._connection = self._connection.in_scene(name)
        return other

    def info(self) -> Info:
        request, reply_type = service_pb2.GetInfoRequest(), service_pb2.GetInfoResponse
        return read_info(self._connection.call("GetInfo", [request], reply_type)[0])

    def elevation(
        self,
        points: ArrayLike,
        *,
        normals: bool = False,
        surfaces: bool = False,
        files: bool = False,
        ways: Ways = None,
    ) -> Elevations:
        """The ground's height under each x, y; on request its normal, cover and file."""
        query = ask_elevation(self._setting(), points, ways, normals, surfaces, files)
        return self._run("GetElevation", query)

    def convert(
        self, points: ArrayLike, crs: Crs, heights: HeightReference | str, *, ways: Ways = None
    ) -> Floats:
        """The points in another frame. What cannot be converted is NaN."""
        query = ask_conversion(self._setting(), points, ways, make_frame(crs, heights))
        return self._run("ConvertPoints", query)

    def features(
        self,
        area: ArrayLike | None = None,
        *,
        within_m: float = 0,
        classes: Classes = (),
        geometry: bool = True,
    ) -> list[Feature]:
        """Those in or near a point, segment or polygon, or else in the whole world."""
        request = features_pb2.ListFeaturesRequest(
            frame=self._frame,
            within_m=within_m,
            classes=columns.as_classes(classes),
            want_geometry=geometry,
        )
        if area is not None:
            corners = columns.as_points("area", area, needs_z=False)
            if len(corners) == 0:
                raise InvalidRequestError("area has no points; None is the whole world")
            request.area.CopyFrom(columns.to_points(corners))
        pages: list[Any] = []
        while not pages or request.page_token:
            pages += self._connection.call(
                "ListFeatures", [request], features_pb2.ListFeaturesResponse
            )
            request.page_token = pages[-1].next_page_token
        if (mixed := mixed_terrains(pages)) is not None:
            raise mixed
        return [read_feature(feature) for page in pages for feature in page.features]

    def sight(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        options: SightOptions = SightOptions(),
        hits: bool = False,
        observer_ways: Ways = None,
        target_ways: Ways = None,
    ) -> Sight:
        """Whether each observer sees its target; with `hits`, what blocks each and where."""
        query = ask_sight(
            self._setting(), observers, targets, (observer_ways, target_ways), options, hits
        )
        return self._run("CheckSight", query)

    def matrix(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        options: SightOptions = SightOptions(),
        max_range_m: float | None = None,
        no_data: bool = False,
        details: bool = False,
        views: FieldOfView | Sequence[FieldOfView] = (),
        observer_ways: Ways = None,
        target_ways: Ways = None,
    ) -> SightMatrix:
        """Every observer against every target, within one view for all observers or one each."""
        query = ask_matrix(
            self._setting(),
            observers,
            targets,
            (observer_ways, target_ways),
            options,
            views,
            max_range_m,
            no_data,
            details,
        )
        return self._run("CheckSightMatrix", query)

    def rays(
        self,
        origins: ArrayLike,
        azimuth_deg: ArrayLike,
        elevation_deg: ArrayLike,
        range_m: ArrayLike,
        *,
        options: SightOptions = SightOptions(),
        ways: Ways = None,
    ) -> Rays:
        """What each ray hits first. Azimuths are clockwise from north."""
        query = ask_rays(
            self._setting(), origins, azimuth_deg, elevation_deg, range_m, ways, options
        )
        return self._run("CastRays", query)

    def profile(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        options: SightOptions = SightOptions(),
        frequency_hz: float | None = None,
        horizontal_polarisation: bool = False,
        samples: int = 0,
        observer_ways: Ways = None,
        target_ways: Ways = None,
    ) -> Profiles:
        """Each line's least clearance; on request its radio loss, and the section under it."""
        query = ask_profiles(
            self._setting(),
            observers,
            targets,
            (observer_ways, target_ways),
            options,
            frequency_hz,
            samples,
            horizontal_polarisation,
        )
        return self._run("GetProfile", query)

    def viewshed(
        self,
        observer: ArrayLike,
        *,
        radius_m: float | None = None,
        target_height_m: float = 0,
        cell_size_m: float | None = None,
        options: SightOptions = SightOptions(),
        relief: bool = False,
        way: str | None = None,
        sector_deg: tuple[float, float] | None = None,
        on_roofs: bool = False,
        frequency_hz: float | None = None,
        horizontal_polarisation: bool = False,
    ) -> Viewshed:
        """What one observer sees; on request each cell's height and surface, and its radio loss.

        A sector runs clockwise between two azimuths.
        """
        request = viewshed_pb2.StreamViewshedRequest(
            frame=self._frame,
            options=options.to_message(),
            observer=columns.to_points(
                columns.as_points("observer", observer), columns.as_ways("way", way, 1)
            ),
            target_height_m=target_height_m,
            radius_m=radius_m,
            cell_size_m=cell_size_m,
            want_relief=relief,
            sector=next(iter(as_sectors(sector_deg)), None),
            on_roofs=on_roofs,
            frequency_hz=frequency_hz,
            horizontal_polarisation=horizontal_polarisation,
        )
        return fetch_viewshed(self._connection, request)

    def coverage(
        self,
        observers: ArrayLike,
        *,
        radius_m: ArrayLike = math.inf,
        sector_deg: ArrayLike | None = None,
        target_height_m: float = 0,
        on_roofs: bool = False,
        cell_size_m: float | None = None,
        area: ArrayLike | None = None,
        choose: int = 0,
        min_heights: bool = False,
        options: SightOptions = SightOptions(),
        ways: Ways = None,
        progress: OnProgress = None,
    ) -> Coverage:
        """What several observers see between them, with one radius and sector for all or one each.

        With `choose`, it is of the few that see most of the polygon `area`. `progress` is told what
        share is done, and cancels the call if it raises.
        """
        eyes = columns.as_points("observers", observers)
        request = coverage_pb2.StreamCoverageRequest(
            frame=self._frame,
            options=options.to_message(),
            observers=columns.to_points(eyes, columns.as_ways("ways", ways, len(eyes))),
            radii_m=columns.as_column("radius_m", radius_m, len(eyes)).tolist(),
            sectors=as_sectors(sector_deg),
            target_height_m=target_height_m,
            on_roofs=on_roofs,
            cell_size_m=cell_size_m,
            area=None if area is None else columns.to_places("area", area),
            choose=columns.as_count("choose", choose, 32),
            want_min_heights=min_heights,
        )
        return fetch_coverage(self._connection, request, progress)

    def cost(
        self,
        paths: Paths,
        *,
        mover: Mover | MoverProfile | str = MoverProfile.FOOT,
        avoid: Sequence[AvoidedArea] = (),
        threats: Threats | None = None,
        ways: Sequence[Sequence[str]] | None = None,
        crossings: bool | Classes = False,
        times: bool = False,
        pose_step_s: float | None = None,
    ) -> Costs:
        """Each route's length, climb and time, or what stops it.

        `ways` are as `route` gives them. `crossings` lists the features crossed: all of them, or
        those of some classes. `pose_step_s` asks for the mover's poses, that far apart in time.
        """
        options = travel_options(mover, avoid, threats)
        query = ask_costs(self._setting(), paths, options, ways, crossings, times, pose_step_s)
        return self._run("CostRoutes", query)

    def route(
        self,
        waypoints: Paths,
        *,
        mover: Mover | MoverProfile | str = MoverProfile.FOOT,
        avoid: Sequence[AvoidedArea] = (),
        threats: Threats | None = None,
        mode: PlanMode | str | None = None,
        cell_size_m: float | None = None,
        max_nodes: int | None = None,
        max_snap_m: float | None = None,
        waterways: bool = False,
        thorough: bool = False,
        ways: Sequence[Sequence[str]] | None = None,
    ) -> Routes:
        """A route through each list of waypoints. `ways` has a list of their ids for each."""
        query = ask_routes(
            self._setting(),
            waypoints,
            ways,
            options=travel_options(mover, avoid, threats),
            mode=None if mode is None else wire(PlanMode.of(mode)),
            cell_size_m=cell_size_m,
            max_nodes=columns.as_count("max_nodes", max_nodes, 64),
            max_snap_m=max_snap_m,
            waterways=waterways,
            thorough=thorough,
        )
        return self._run("PlanRoutes", query)

    def reach(
        self,
        origins: ArrayLike,
        within_s: float,
        *,
        inbound: bool = False,
        bands_s: Sequence[float] = (),
        mover: Mover | MoverProfile | str = MoverProfile.FOOT,
        avoid: Sequence[AvoidedArea] = (),
        threats: Threats | None = None,
        mode: PlanMode | str | None = None,
        cell_size_m: float | None = None,
        max_nodes: int | None = None,
        max_snap_m: float | None = None,
        waterways: bool = False,
        ways: Ways = None,
        progress: OnProgress = None,
    ) -> Reach:
        """The time from the nearest origin to each cell; or if `inbound`, from the cell to it."""
        request = reach_pb2.StreamReachRequest(
            frame=self._frame,
            options=travel_options(mover, avoid, threats),
            search=search_options(mode, cell_size_m, max_nodes, max_snap_m, waterways),
            origins=columns.to_places("origins", origins, ways),
            within_s=within_s,
            inbound=inbound,
            band_limits_s=bands_s,
        )
        return fetch_reach(self._connection, request, progress)

    def travel_times(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        mover: Mover | MoverProfile | str = MoverProfile.FOOT,
        avoid: Sequence[AvoidedArea] = (),
        threats: Threats | None = None,
        mode: PlanMode | str | None = None,
        cell_size_m: float | None = None,
        max_nodes: int | None = None,
        max_snap_m: float | None = None,
        waterways: bool = False,
        source_ways: Ways = None,
        target_ways: Ways = None,
        progress: OnProgress = None,
    ) -> TravelTimes:
        """The time and length of the route from each source to each target."""
        request = reach_pb2.StreamTravelTimesRequest(
            frame=self._frame,
            options=travel_options(mover, avoid, threats),
            search=search_options(mode, cell_size_m, max_nodes, max_snap_m, waterways),
            sources=columns.to_places("sources", sources, source_ways),
            targets=columns.to_places("targets", targets, target_ways),
        )
        return fetch_travel_times(self._connection, request, progress)

    def collide(
        self,
        bodies: Bodies,
        start: ArrayLike,
        end: ArrayLike | None = None,
        *,
        angles_deg: ArrayLike | None = None,
        end_angles_deg: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        options: CollisionOptions = CollisionOptions(),
        ways: Ways = None,
        end_ways: Ways = None,
    ) -> Collisions:
        """Every contact of one step, in which centres go from `start` to `end`.

        Angles are rows of heading, pitch and roll. Without `ids`, rows are numbered from 0.
        """
        query = ask_collisions(
            self._setting(),
            bodies,
            start,
            end,
            angles_deg,
            end_angles_deg,
            (ways, end_ways),
            ids,
            options,
        )
        if len(query.parts) == 1:
            return self._run("DetectCollisions", query)
        with self.collision_stream() as stream:
            stream._send(query)
            return stream.receive()

    def sight_stream(self) -> SightStream:
        return SightStream(self._connection, self._setting())

    def cost_stream(self) -> CostStream:
        return CostStream(self._connection, self._setting())

    def collision_stream(self) -> CollisionStream:
        return CollisionStream(self._connection, self._setting())

    def join_scene(
        self,
        name: str,
        *,
        member: str | None = None,
        drives_clock: bool = False,
        wait_for: str | Iterable[str] = (),
    ) -> Scene:
        """Takes part in a live scene, in this client's frame. It is made if need be.

        A driver that names other members in `wait_for` runs in lockstep with them.
        """
        join = scenes_pb2.SceneJoin(
            member=member,
            frame=self._frame,
            drives_clock=drives_clock,
            wait_for=columns.as_names(wait_for),
        )
        return Scene(self._connection.in_scene(name), join)

    def _setting(self) -> Setting:
        return Setting(self._frame, self._connection.sizes)

    def _run(self, method: str, query: Query[Result]) -> Result:
        return query.read(self._connection.call(method, query.parts, query.reply_type))
