"""A simulator's first ticks, on any terrain: a mast watches a car drive east from its foot."""

import sys

import ridgeline

with ridgeline.Client(*sys.argv[1:2], crs="working") as client:
    extent = client.info().working_extent
    x, y = (extent.min_x + extent.max_x) / 2, (extent.min_y + extent.max_y) / 2

    with client.join_scene("first-tick", drives_clock=True) as scene:
        scene.send(
            ridgeline.Changes()
            .put_entities([1, 2], group=["masts", "cars"])
            .move([1, 2], [(x, y, 30), (x, y, 2)], velocities_m_per_s=[(0, 0, 0), (20, 0, 0)])
            .watch_sight("watch", "masts", "cars")
        )
        # Only changes are sent. The server moves the car.
        for step in range(1, 15 * 120 + 1):
            for tick in scene.send(advance_to_s=step / 15).ticks:
                if len(tick.gained("watch")) > 0:
                    print(f"tick {tick.number}: the mast sees the car")
                if len(tick.lost("watch")) > 0:
                    print(f"tick {tick.number}: the mast loses the car")
