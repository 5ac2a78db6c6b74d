"""The console's page when the server, the address or the user is awkward."""

import json
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from browser import VIEW, Page
from servers import Server, wait_until, write_wall_world
from test_console_access import fetch


def test_a_route_that_is_cut_off_is_marked(page):
    page.choose("route")
    page.click((-150, 0), (-100, 0))
    assert (page.text("#verdict"), page.figures()["At B"]) == ("No route", "obstacle")
    assert page.text(".leaflet-tooltip").startswith("Obstacle\nbuilding <img")
    assert page.browser.execute_script("return document.images.length") == 1


def test_a_viewshed_s_address_gives_the_same_answer_in_another_view(page):
    page.choose("viewshed")
    page.click((100, 100))
    answer = page.text("#answer")
    page.find("#zoom-in").click()
    page.find("#zoom-in").click()
    wait_until(lambda: "_2&" not in page.browser.current_url)
    page.settle()
    again = Page(page.browser, page.browser.current_url)
    again.settle()
    assert again.text("#answer") == answer


def test_superseded_questions_are_cancelled(browser, demo):
    page = Page(browser, f"{demo.url}/#tool=reach&minutes=9000&at=15000_15000")
    wait_until(lambda: demo.metric("ridgeline_route_requests") > 0)
    page.find("[name=minutes]").send_keys(*[Keys.ARROW_UP] * 9)
    page.fill("minutes", 2)
    assert page.text("#verdict").endswith("within 2 min")
    wait_until(lambda: demo.metric("ridgeline_route_requests") == 0)
    ended = 'ridgeline_calls_total{{code="{}",method="StreamReach"}}'.format
    assert demo.metric(ended("CANCELLED")) > 0
    assert demo.metric(ended("DEADLINE_EXCEEDED")) == 0


def test_a_bad_value_stops_only_its_own_tool(page):
    page.choose("viewshed")
    page.fill("radius", -5)
    assert page.text("#verdict").startswith("Radius, m: ")
    page.choose("sight")
    page.click((50, 100), (200, 100))
    assert page.text("#verdict") == "Visible"


def test_a_reload_keeps_the_blocker_s_name(browser, world):
    # The house is out of view, so the map has not fetched it.
    page = Page(browser, f"{world.url}/#view=900_100_0.1&at=200_505_400_505")
    page.settle()
    assert page.figures()["By"].startswith("building <img")


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ("tool=route&mover=flying", " s"),
        ("tool=route&mover=hopping", "Mover: "),
        ("tool=reach&mover=flying", "on the ground or on water"),
        ("tool=nothing&eye=high", "Observer"),
    ],
)
def test_any_address_gives_an_answer_or_its_fault(browser, world, settings, verdict):
    browser.get_log("browser")
    page = Page(browser, f"{world.url}{VIEW}&at=400_100_600_100&{settings}")
    page.settle()
    assert verdict in page.text("#verdict")
    assert [line for line in browser.get_log("browser") if line["source"] == "javascript"] == []


def test_a_server_that_freezes_or_restarts(browser, tmp_path):
    with Server("--terrain", write_wall_world(tmp_path)) as server:
        page = Page(browser, f"{server.url}/#view=505_505_0.2")
        page.settle()
        server.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: page.text("#health") == "Not answering")
        server.process.send_signal(signal.SIGCONT)
        wait_until(lambda: page.text("#health").startswith("Ready"))

        server.kill()
        page.find("#show-all").click()
        for pixel in [(-50, 50), (50, 50)]:
            page.point_at(*pixel).click().perform()
        wait_until(
            lambda: page.text("#notice") == page.text("#verdict") == "The server cannot be reached"
        )
        server.start()
        wait_until(lambda: page.text("#verdict") == "Blocked")
        page.settle()
        assert not page.find("#notice").is_displayed()


def test_it_asks_again_for_a_token_that_has_changed(browser, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("first-token")
    with Server("--terrain", write_wall_world(tmp_path), "--token-file", tokens) as server:
        page = Page(browser, server.url + VIEW)
        for token in ["first-token", "second-token"]:
            tokens.write_text(token)
            server.process.send_signal(signal.SIGHUP)
            wait_until(page.find("#token").is_displayed)
            page.find("#token").send_keys(token, Keys.ENTER)
            page.settle()
        page.click((-50, 100), (50, 100))
        assert page.text("#verdict") == "Blocked"


def test_a_question_that_was_overtaken_is_not_answered(wall):
    request = {"waypoints": {"points": {"x": [5, 300], "y": [5, 300]}}}
    assert fetch(wall, "/console/PlanRoutes?page=p&turn=2", request)[0] == 200
    assert fetch(wall, "/console/PlanRoutes?page=p&turn=1", request) == (
        400,
        b"the call was cancelled",
    )
    assert json.loads(fetch(wall, "/console/PlanRoutes?page=q&turn=1", request)[1])["routes"]
