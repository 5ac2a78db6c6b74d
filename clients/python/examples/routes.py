"""A walk across the demo town's river, openly and unseen. Start `ridgeline-server --demo` first."""

import sys

import ridgeline

ENDS = [(12000, 11030), (12300, 10300)]
TOWER = ridgeline.Threats([11980, 11070, 42])

with ridgeline.Client(*sys.argv[1:]) as client:
    straight = client.cost(ENDS)
    stop = straight.obstructions
    print(f"straight there: {stop.feature_id[0]} is in the way after {stop.distance_m[0]:.0f} m")

    for name, threats in [("quickest", None), ("covered", TOWER)]:
        route = client.route(ENDS, threats=threats)
        cost = client.cost(route.paths, ways=route.ways, threats=TOWER)
        print(
            f"{name}: {cost.time_s[0]:.0f} s, {cost.exposed_s[0]:.0f} of them in the tower's view"
        )
