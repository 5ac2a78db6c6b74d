"""The console's view of live scenes."""

import json

import numpy as np
import pytest

import ridgeline as rl
from browser import VIEW, Page
from gateways import Gateway
from pdus import Simulator
from servers import wait_until
from test_console_access import fetch


def picture(server, name, tick, **more):
    def current():
        reply = json.loads(fetch(server, "/console/GetScene", {"name": name, **more})[1])
        return reply["picture"] if reply.get("picture", {}).get("tick") == tick else None

    return wait_until(current)


def test_the_page_shows_a_scene_and_asks_about_its_world(browser, world):
    changes = rl.Changes().put_entities(
        [1, 2, 2**63 + 1], rl.Bodies("sphere", 1), group=["blue", "<b>red</b>", "blue"]
    )
    changes.move([1, 2, 2**63 + 1], [(605, 305, 2), (805, 305, 2), (405, 305, 2)])
    changes.watch_sight("eyes").put_patch("berm", (705, 105), radius_m=40, rise_m=30)
    client = world.client()
    with client.join_scene("war", member="<i>sim</i>", drives_clock=True) as scene:
        scene.send(changes, advance_to_s=1)
        page = Page(browser, f"{world.url}{VIEW}&at=605_105_805_105")
        page.settle()
        shown = wait_until(lambda: page.figures("#scene-figures"))
        assert (shown["Entities"], shown["eyes"], shown["Edits"]) == ("3", "2 pairs", "1")
        assert shown["Members"] == "<i>sim</i>"
        assert page.texts("#scene-legend li") == ["<b>red</b>", "blue", "crater or berm", "sees"]
        assert page.colour(50, 100) == [0x00, 0x72, 0xB2, 255]
        assert (page.text("#verdict"), page.figures()["With the edits of"]) == ("Blocked", "war")

        page.point_at(-50, 100).click().perform()
        wait_until(lambda: page.figures("#scene-figures").get("It sees") == "0")
        assert page.figures("#scene-figures")["Entity"].startswith(f"{2**63 + 1}, blue")
        assert page.text("#verdict") == "Blocked", "that click put no marker"

        scene.send(rl.Changes().move([1], [(705, 505, 2)]), advance_to_s=2)
        wait_until(lambda: page.colour(100, 0) == [0x00, 0x72, 0xB2, 255])
        assert scene.members == ["<i>sim</i>"]
    wait_until(lambda: page.text("#verdict") == "Visible")
    assert page.figures("#scene-figures") == {}
    assert browser.execute_script("return document.querySelector('aside b b, dd i, li b')") is None


def test_a_crowd_s_pairs_are_listed_for_one_entity(wall):
    ids = np.arange(200)
    places = np.random.default_rng(3).uniform([10, 10, 2], [1000, 800, 30], (200, 3))
    with wall.client().join_scene("crowd", drives_clock=True) as scene:
        scene.send(
            rl.Changes().put_entities(ids).move(ids, places).watch_sight("q"), advance_to_s=1
        )
        visible = scene.state.visible("q").tolist()
        [links] = picture(wall, "crowd", 1)["links"]
        assert (links["count"], links["pairs"]) == (len(visible), [])
        pairs = wait_until(lambda: picture(wall, "crowd", 1, focus="7")["links"][0]["pairs"])
        assert sorted([int(a), int(b)] for a, b in pairs) == [pair for pair in visible if 7 in pair]


def test_routes_collisions_and_edits_are_in_the_working_frame(demo):
    metric, degrees = demo.client(), demo.client(crs=4326)

    def lon_lat(*points):
        placed = metric.convert([(*point, 0) for point in points], 4326, "absolute")
        return [(x, y, 5) for x, y, _ in placed]

    start, goal, crash = lon_lat((11000, 13000), (11200, 13000), (15000, 15000))
    [house, *_] = metric.features((12000, 11050), within_m=60, classes="building")
    changes = rl.Changes().put_entities([1, 2, 3], rl.Bodies("sphere", 0.4))
    changes.move([1, 2, 3], [start, crash, crash]).follow(1, goal=goal).watch_collisions("bumps")
    changes.remove_features(house.id)
    changes.put_feature("wreck", "obstacle", "circle", lon_lat((9000, 9000)), height_m=3, width_m=6)
    with degrees.join_scene("geographic", drives_clock=True) as scene:
        scene.send(changes, advance_to_s=0.5)
        scene.send(rl.Changes().remove_entities([3]), advance_to_s=1)
        seen = picture(demo, "geographic", 2)
    [route] = seen["routes"]
    assert route["line"][0] + route["line"][-1] == pytest.approx(
        [11000, 13000, 11200, 13000], abs=0.1
    )
    assert seen["collisionCount"] == 0
    assert pytest.approx([15000, 15000], abs=1) in seen["collisions"], "though it has ended"
    assert [one["kind"] for one in seen["features"]["removed"]] == ["building"]
    assert seen["features"]["added"][0]["lines"][0][0] == pytest.approx([9000, 9000], abs=0.1)


def test_dis_traffic_is_shown(browser, demo):
    with Gateway("dis", demo.address, "--entity-timeout", 600) as gateway:
        simulator = Simulator(demo)
        gateway.send(simulator.state(1, (12035, 11200, 1)), simulator.state(2, (12035, 11300, 1)))
        page = Page(browser, demo.url)
        wait_until(lambda: page.figures("#scene-figures").get("Entities") == "2")
        assert "follows=dis-1" in browser.current_url


def test_a_scene_that_was_only_followed_gives_way_to_the_next(browser, wall):
    page = Page(browser, f"{wall.url}/#follows=ended")
    with wall.client().join_scene("next", member="sim"):
        wait_until(lambda: page.figures("#scene-figures").get("Members") == "sim")
