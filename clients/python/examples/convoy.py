"""Five lorries drive over the river and through town, and round a wreck that falls in their way.

Start `ridgeline-server --demo` first.
"""

import sys

import ridgeline

HIGH_STREET_X = 12035
LORRY = ridgeline.Bodies("box", length_m=7, width_m=2.4, height_m=3)

orders = ridgeline.Changes().watch_collisions("crashes")
for lorry in range(5):
    orders.put_entities(lorry, LORRY)
    orders.move(lorry, (HIGH_STREET_X, 10500 - 40 * lorry, 0), clamped=True)
    goal = (HIGH_STREET_X, 11500 - 40 * lorry)
    orders.follow(lorry, goal=goal, mover="wheeled", mode="network", replans=True)

wreck = ridgeline.Changes().put_feature(
    "wreck", "obstacle", "circle", (HIGH_STREET_X, 11120), width_m=5, height_m=3
)

with (
    ridgeline.Client(*sys.argv[1:]) as client,
    client.join_scene("convoy", drives_clock=True) as scene,
):
    scene.send(orders)
    for step in range(1, 15 * 120):
        for tick in scene.send(wreck if step == 15 * 20 else None, advance_to_s=step / 15).ticks:
            for event in tick.routes:
                words = f"{event.time_s:.1f} s: lorry {event.entity} {event.kind.name}"
                print(f"{words} {event.feature_id}".strip())
            for crash in tick.collisions("crashes"):
                print(f"{crash.time_s:.1f} s: lorry {crash.a} crashes")
