"""Two cars drive at each other past a sentry. Start `ridgeline-server --demo` first."""

import sys

import ridgeline

CARS = [1, 2]
SENTRY = 3

changes = (
    ridgeline.Changes()
    .put_entities(
        CARS, ridgeline.Bodies("box", length_m=4.5, width_m=1.8, height_m=1.5), group="cars"
    )
    .move(
        CARS,
        [(14900, 11500, 0.75), (15100, 11500, 0.75)],
        velocities_m_per_s=[(10, 0, 0), (-10, 0, 0)],
        angles_deg=(90, 0, 0),
    )
    .put_entities(SENTRY, group="sentries", sensor_range_m=80)
    .move(SENTRY, (15000, 11540, 10))
    .watch_sight("spotted", "sentries", "cars")
    # The cars are not clamped to the hillside, so the ground is left out.
    .watch_collisions("crashes", "cars", options=ridgeline.CollisionOptions(ground_layers=0))
)

with (
    ridgeline.Client(*sys.argv[1:]) as client,
    client.join_scene("cars", drives_clock=True) as scene,
):
    scene.send(changes)
    for step in range(1, 15 * 20):
        for tick in scene.send(advance_to_s=step / 15).ticks:
            for _, car in tick.gained("spotted"):
                print(f"{tick.time_s:5.2f} s  the sentry sees car {car}")
            for _, car in tick.lost("spotted"):
                print(f"{tick.time_s:5.2f} s  the sentry loses car {car}")
            for crash in tick.collisions("crashes"):
                print(
                    f"{crash.time_s:5.2f} s  cars {crash.a} and {crash.b}",
                    "part" if crash.ends else "meet",
                )
