"""Questions about the world itself: what is loaded, how high the ground is, what stands on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgeline import _columns as columns
from ridgeline._columns import Codes, Floats, Texts, Ways
from ridgeline._query import Answer, Query, Setting, joined
from ridgeline.enums import Access, FeatureClass, FeatureShape, Footing, Substance
from ridgeline.v1 import common_pb2, features_pb2, service_pb2, terrain_pb2


@dataclass(frozen=True)
class Extent:
    """A box round the terrain, which need not fill it."""

    crs_name: str
    crs_wkt: str
    epsg: int | None
    min_x: float
    min_y: float
    max_x: float
    max_y: float


@dataclass(frozen=True)
class Sheet:
    """One rectangle of posts, as its files have them."""

    columns: int
    rows: int
    spacing_m: tuple[float, float]
    files: list[str]
    resampled: bool


@dataclass(frozen=True)
class Info:
    terrain_hash: str
    server_version: str
    source_extent: Extent
    """In the CRS of the first terrain file, which is the default for positions."""
    working_extent: Extent
    lon_lat_extent: Extent | None
    columns: int
    rows: int
    spacing_m: tuple[float, float]
    first_post_m: tuple[float, float]
    """The north-west point of that grid, which is north-up in the working frame."""
    min_elevation_m: float
    max_elevation_m: float
    void_posts: int
    memory_bytes: int
    features: dict[FeatureClass, int]
    culler: str
    culler_hardware: str
    threads: int
    limits: dict[str, float]
    sea_level_m: float | None
    sheets: list[Sheet]
    """Finest first. At each point, the first that knows a height gives it."""


@dataclass(frozen=True, eq=False)
class Elevations(Answer):
    status: Codes
    """Of PointStatus. Numbers are NaN unless it is OK."""
    elevation_m: Floats
    normals: Floats | None
    surface_class: Codes | None
    surface_feature_id: Texts | None
    file: Texts | None
    """The terrain file that gave each height."""


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats
    opaque_triangles: NDArray[np.uint32]
    glass_triangles: NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Feature:
    id: str
    feature_class: FeatureClass
    kind: str
    name: str
    shape: FeatureShape
    substance: Substance
    footing: Footing
    bottom_m: float | None
    top_m: float
    width_m: float
    trunk_width_m: float
    extinction_per_m: float
    height_guessed: bool
    width_guessed: bool
    oneway: bool
    underground: bool
    paths: list[Floats]
    holes: list[bool]
    """For each path, whether it is a hole in the last before it that is not one."""
    mesh: Mesh | None
    closed_to: list[Access]
    max_height_m: float | None
    max_width_m: float | None


def _read_extent(box: terrain_pb2.Extent) -> Extent:
    return Extent(
        box.crs_name, box.crs_wkt, box.epsg or None, box.min_x, box.min_y, box.max_x, box.max_y
    )


def read_info(reply: service_pb2.GetInfoResponse) -> Info:
    terrain = reply.terrain
    is_on_earth = terrain.HasField("lon_lat_extent")
    return Info(
        terrain_hash=reply.terrain_hash,
        server_version=reply.server_version,
        source_extent=_read_extent(terrain.source_extent),
        working_extent=_read_extent(terrain.working_extent),
        lon_lat_extent=_read_extent(terrain.lon_lat_extent) if is_on_earth else None,
        columns=terrain.columns,
        rows=terrain.rows,
        spacing_m=(terrain.spacing_x_m, terrain.spacing_y_m),
        first_post_m=(terrain.first_post_x_m, terrain.first_post_y_m),
        min_elevation_m=terrain.min_elevation_m,
        max_elevation_m=terrain.max_elevation_m,
        void_posts=terrain.void_posts,
        memory_bytes=terrain.memory_bytes,
        features={FeatureClass(one.feature_class): one.count for one in terrain.features},
        culler=reply.culler.kind,
        culler_hardware=reply.culler.hardware,
        threads=reply.threads,
        limits={f.name: getattr(reply.limits, f.name) for f in reply.limits.DESCRIPTOR.fields},
        sea_level_m=terrain.sea_level_m if terrain.HasField("sea_level_m") else None,
        sheets=[
            Sheet(s.columns, s.rows, (s.spacing_x_m, s.spacing_y_m), list(s.files), s.resampled)
            for s in terrain.sheets
        ],
    )


def ask_elevation(
    setting: Setting, points: ArrayLike, ways: Ways, normals: bool, surfaces: bool, files: bool
) -> Query[Elevations]:
    rows = columns.as_points("points", points, needs_z=False)
    on = columns.as_ways("ways", ways, len(rows))

    def read(reply: terrain_pb2.GetElevationResponse) -> Elevations:
        return Elevations(
            reply.terrain_hash,
            reply.edit_number,
            columns.codes(reply.statuses),
            columns.floats(reply.elevations_m),
            columns.rows(reply.normals) if normals else None,
            columns.codes(reply.surface_classes) if surfaces else None,
            columns.texts(reply.surface_feature_ids) if surfaces else None,
            columns.texts(reply.files) if files else None,
        )

    parts = [
        terrain_pb2.GetElevationRequest(
            frame=setting.frame,
            points=columns.to_points(rows[part], on[part]),
            want_normals=normals,
            want_surfaces=surfaces,
            want_files=files,
        )
        for part in columns.slices(len(rows), setting.sizes.items)
    ]
    return Query(parts, terrain_pb2.GetElevationResponse, joined(read))


def ask_conversion(
    setting: Setting, points: ArrayLike, ways: Ways, target: common_pb2.Frame
) -> Query[Floats]:
    rows = columns.as_points("points", points)
    on = columns.as_ways("ways", ways, len(rows))
    parts = [
        terrain_pb2.ConvertPointsRequest(
            frame=setting.frame, target_frame=target, points=columns.to_points(rows[part], on[part])
        )
        for part in columns.slices(len(rows), setting.sizes.items)
    ]
    return Query(parts, terrain_pb2.ConvertPointsResponse, joined(lambda r: columns.rows(r.points)))


def _read_mesh(mesh: features_pb2.Mesh) -> Mesh:
    opaque, glass = (
        np.array(corners[:], np.uint32).reshape(-1, 3)
        for corners in (mesh.opaque_triangles, mesh.glass_triangles)
    )
    return Mesh(columns.rows(mesh.vertices), opaque, glass)


def read_feature(feature: features_pb2.Feature) -> Feature:
    return Feature(
        id=feature.id,
        feature_class=FeatureClass(feature.feature_class),
        kind=feature.kind,
        name=feature.name,
        shape=FeatureShape(feature.shape),
        substance=Substance(feature.substance),
        footing=Footing(feature.footing),
        bottom_m=feature.bottom_m if feature.HasField("bottom_m") else None,
        top_m=feature.top_m,
        width_m=feature.width_m,
        trunk_width_m=feature.trunk_width_m,
        extinction_per_m=feature.extinction_per_m,
        height_guessed=feature.height_guessed,
        width_guessed=feature.width_guessed,
        oneway=feature.oneway,
        underground=feature.underground,
        paths=[columns.rows(path.points) for path in feature.paths],
        holes=[path.hole for path in feature.paths],
        mesh=_read_mesh(feature.mesh) if feature.HasField("mesh") else None,
        closed_to=[Access(mode) for mode in feature.closed_to],
        max_height_m=feature.max_height_m if feature.HasField("max_height_m") else None,
        max_width_m=feature.max_width_m if feature.HasField("max_width_m") else None,
    )
