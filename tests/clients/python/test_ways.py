import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ridgeline as rl
from servers import ROOT, Server

ON_BRIDGE = (12035, 10830, 0)
LORRY = rl.Bodies("box", length_m=7, width_m=2.4, height_m=3)


def test_points_name_their_ways_however_a_request_is_split(cramped):
    client = cramped.client()
    points, ways = np.tile((*ON_BRIDGE[:2], 2), (120, 1)), ["bridge", "", "north-road"] * 40
    heights = client.elevation(points, ways=ways)
    assert_array_equal(heights.status, [1, 1, rl.PointStatus.OFF_WAY] * 40)
    assert heights.elevation_m[0] != heights.elevation_m[1]
    assert_allclose(
        client.convert(points, None, "absolute", ways=ways)[:, 2], heights.elevation_m + 2
    )
    above = (12035, 10830, 99)
    assert_array_equal(client.sight(points, above, observer_ways=ways).visible, [1, 1, 0] * 40)
    assert_array_equal(client.profile(above, points, target_ways=ways).status[:3], [1, 1, 9])
    assert_array_equal(client.rays(points, 0, 90, 50, ways=ways).status[:3], [2, 2, 9])
    views = [rl.FieldOfView(min_elevation_deg=45), rl.FieldOfView(max_elevation_deg=45)] * 60
    seen = client.matrix(points, above, views=views, observer_ways="bridge").visible
    assert_array_equal(seen.ravel(), [1, 0] * 60)
    with pytest.raises(rl.InvalidRequestError, match="ways"):
        client.elevation(points, ways=ways[1:])


def test_a_plans_poses_rest_a_body_that_then_hits_nothing(demo):
    client = demo.client()
    plans = client.route([[ON_BRIDGE, (12300, 11085, 0)]], ways=[["bridge", ""]], mover="wheeled")
    costs = client.cost(plans.paths, ways=plans.ways, mover="wheeled", pose_step_s=0.1)
    assert_allclose(costs.times_s[0], plans.times_s[0])
    poses = costs.poses
    assert (poses.ways[0], poses.time_s[-1]) == ("bridge", plans.time_s[0])
    centres = np.add(poses.positions, (0, 0, 0.75))
    step = client.in_frame(None, "absolute").collide(
        rl.Bodies("box", length_m=2, width_m=1, height_m=1.5),
        centres[:-1],
        centres[1:],
        angles_deg=poses.angles_deg[:-1],
        end_angles_deg=poses.angles_deg[1:],
        ways=poses.ways[:-1],
        end_ways=poses.ways[1:],
        options=rl.CollisionOptions(ignore_entities=True),
    )
    assert (set(step.status), len(step.contacts)) == ({1}, 0)


def test_journeys_and_sensors_go_on_through_a_restart():
    def play(server, restarts_at):
        client = server.client()
        route = client.route([ON_BRIDGE, (12035, 11400, 0)], mover="wheeled", mode="network").route(
            0
        )
        orders = rl.Changes().put_entities(
            [1, 2],
            LORRY,
            sensors=[rl.Sensor(rl.FieldOfView(min_azimuth_deg=-20, max_azimuth_deg=20))],
        )
        orders.follow(1, route, mover="wheeled", replans=True).watch_sight("q")
        orders.move(2, (12035, 10770, 0), ways="bridge", clamped=True)
        plan = {
            1: orders,
            3: rl.Changes().follow(2, goal=(12035, 11000), mover="wheeled"),
            5: rl.Changes().put_feature(
                "w", "obstacle", "circle", (12035, 11120), width_m=5, height_m=3
            ),
        }
        story = []
        with client.join_scene("lasting", drives_clock=True) as scene:
            for step in range(1, 20):
                scene.send(plan.get(step))
                restart = threading.Thread(target=server.start if step in restarts_at else None)
                if step in restarts_at:
                    server.kill()
                restart.start()
                news = scene.send(advance_to_s=3 * step, poses=True)
                restart.join()
                story += [
                    (e.entity, e.kind.name, e.time_s) for tick in news.ticks for e in tick.routes
                ]
                story.append((news.poses.positions.tolist(), scene.state.visible("q").tolist()))
        return story

    with Server("--demo") as server:
        unbroken = play(server, restarts_at=[])
        assert [told[1] for told in unbroken if told[0] == 1] == [
            "STARTED",
            "BROKEN",
            "STARTED",
            "ARRIVED",
        ]
        assert unbroken[1][1] == [[2, 1]]
        assert play(server, restarts_at=[3, 5, 8]) == unbroken


def test_the_convoy_is_the_same_in_both_languages(demo):
    programs = [
        [sys.executable, ROOT / "clients/python/examples/convoy.py"],
        [Path(os.environ["RIDGELINE_BIN"], "convoy")],
    ]
    told = [
        subprocess.run([*words, demo.address], capture_output=True, text=True, check=True).stdout
        for words in programs
    ]
    assert told[0] == told[1]
    assert [told[0].count(word) for word in ("BROKEN wreck", "ARRIVED", "crashes")] == [5, 5, 0]
