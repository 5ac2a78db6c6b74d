from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ridgeline import _columns as columns
from ridgeline._columns import Codes, Floats, Ways
from ridgeline._query import Answer, Query, Setting, joined
from ridgeline.sight import Hits, SightOptions, read_hits
from ridgeline.v1 import rays_pb2


@dataclass(frozen=True, eq=False)
class Rays(Answer):
    status: Codes
    """Of RayStatus."""
    hits: Hits
    normals: Floats
    transmittance: Floats | None


def ask_rays(
    setting: Setting,
    origins: ArrayLike,
    azimuth_deg: ArrayLike,
    elevation_deg: ArrayLike,
    range_m: ArrayLike,
    ways: Ways,
    options: SightOptions,
) -> Query[Rays]:
    starts = columns.as_points("origins", origins)
    given = {"azimuth_deg": azimuth_deg, "elevation_deg": elevation_deg, "range_m": range_m}
    count = columns.common_length(starts, *(columns.as_floats(*named) for named in given.items()))
    starts = columns.spread("origins", starts, count)
    on = columns.as_ways("ways", ways, count)
    aims = [columns.as_column(name, values, count) for name, values in given.items()]

    def request(part: slice) -> rays_pb2.CastRaysRequest:
        message = rays_pb2.CastRaysRequest(
            frame=setting.frame,
            options=options.to_message(),
            origins=columns.to_points(starts[part], on[part]),
        )
        for field, aim in zip(("azimuths_deg", "elevations_deg", "ranges_m"), aims, strict=True):
            columns.put_floats(message, field, aim[part])
        return message

    def read(reply: rays_pb2.CastRaysResponse) -> Rays:
        return Rays(
            reply.terrain_hash,
            reply.edit_number,
            columns.codes(reply.statuses),
            read_hits(reply),
            columns.rows(reply.normals),
            columns.floats(reply.transmittances) if options.attenuates else None,
        )

    parts = [request(part) for part in columns.slices(count, setting.sizes.items)]
    return Query(parts, rays_pb2.CastRaysResponse, joined(read))
