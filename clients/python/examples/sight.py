"""Which of 200 masts does each of 5,000 walkers see? Start `ridgeline-server --demo` first."""

import sys

import numpy as np

import ridgeline

with ridgeline.Client(*sys.argv[1:], crs="working") as client:
    extent = client.info().working_extent
    random = np.random.default_rng(1)
    masts = random.uniform(
        [extent.min_x, extent.min_y, 30], [extent.max_x, extent.max_y, 30], (200, 3)
    )
    walkers = random.uniform(
        [extent.min_x, extent.min_y, 2], [extent.max_x, extent.max_y, 2], (5000, 3)
    )

    visible = client.matrix(walkers, masts, max_range_m=10_000).visible
    print(f"{visible.any(axis=1).mean():.0%} of the walkers see a mast within 10 km")

    best = masts[visible.sum(axis=0).argmax()]
    shed = client.viewshed(best, radius_m=5_000, target_height_m=2)
    area_km2 = shed.visible.sum() * np.prod(shed.cell_size_m) / 1e6
    print(f"the best mast, at {best[0]:.0f}, {best[1]:.0f}, covers {area_km2:.1f} km2 within 5 km")

    lines = client.sight(best, walkers[:5], hits=True)
    assert lines.hits is not None
    for status, distance_m in zip(lines.status, lines.hits.distance_m, strict=True):
        print(
            ridgeline.SightStatus(status), "" if np.isnan(distance_m) else f"at {distance_m:.0f} m"
        )
