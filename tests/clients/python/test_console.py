"""The console's page, in a real browser."""

import signal
import time

import pytest
from selenium.webdriver.common.keys import Keys

from browser import NAME, VIEW, Page
from servers import Server, wait_until, write_wall_world


def test_the_map_has_relief_and_features(page):
    assert "1.01 km \N{MULTIPLICATION SIGN} 1.01 km" in page.text("#world")
    lit, flat, shaded = (sum(page.colour(right, 100)) for right in (-5, 100, 5))
    assert lit > shaded < flat
    assert page.colour(-95, 15) == [0x96, 0x64, 0x5A, 255]
    assert page.colour(200, -200)[3] < 160, "the void is left blank"
    assert page.colour(400, 0)[3] == 0


def test_clicks_give_a_sight_line_and_its_profile(page):
    def ink():
        script = """const c = document.querySelector("#profile");
            return c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(Boolean);"""
        return page.browser.execute_script(script)

    assert not ink()
    page.click((50, 100), (200, 100))
    assert page.text("#verdict") == "Visible"
    assert page.figures()["Distance"] == "300 m"
    assert page.figures()["Least clearance"] == "2 m"
    assert ink()

    # Leaflet spends the first move on starting the drag, and draws the rest in the next frame.
    drag = page.point_at(200, 100).click_and_hold().move_by_offset(-5, 0).move_by_offset(-300, 0)
    drag.pause(0.2).release().perform()
    page.settle()
    assert (page.text("#verdict"), page.figures()["By"]) == ("Blocked", "the ground")
    page.browser.refresh()
    page.settle()
    assert page.text("#verdict") == "Blocked"


def test_a_wood_obscures(page):
    page.click((-225, -170), (-125, -170))
    assert page.text("#verdict") == "Obscured"
    assert page.figures()["Light that passes"].startswith("0.67")


def test_a_viewshed_stops_at_the_ridge(page):
    page.choose("viewshed")
    behind, before = page.colour(-30, 100), page.colour(150, 100)
    page.click((100, 100))
    assert page.text("#verdict").endswith("in sight")
    assert page.colour(-30, 100)[0] < behind[0] - 30
    assert page.colour(150, 100)[0] > before[0] + 10
    page.choose("route")
    assert page.text("#verdict") == "Click the start."


def test_a_route_goes_round_a_house_and_not_over_a_cliff(page):
    page.choose("route")
    page.click((-150, 0), (-50, 0))
    # By its corners it is 224 m, give or take the pixel that was clicked.
    assert 220 < float(page.figures()["Length"].removesuffix(" m")) < 235
    page.click((-50, 100), (50, 100))
    assert page.text("#verdict") == "No route"
    assert "too steep" in page.figures().values()


def test_names_stay_text(page):
    page.point_at(-100, 0).perform()
    wait_until(lambda: NAME in page.text("#pointer"))
    page.click((-150, 0), (-50, 0))
    assert page.figures()["By"] == f"building {NAME}"
    assert page.browser.title == "Ridgeline"
    assert page.browser.execute_script("return document.images.length") == 1


def test_the_keyboard_moves_the_map_and_picks(page):
    for key in ["=", Keys.ARROW_RIGHT, Keys.ENTER, Keys.ARROW_RIGHT, Keys.ENTER]:
        address = page.browser.current_url
        page.find("#map").send_keys(key)
        wait_until(lambda before=address: page.browser.current_url != before)
        page.settle()
    assert page.figures()["Distance"] == "60.5 m"


def test_the_charts_follow_other_clients(page, world):
    client = world.client()

    def shows_load():
        client.sight((5, 5, 50), [(300, 5, 50)] * 1000)
        time.sleep(0.05)
        return page.text("#culled b") == "100%" and page.text("#rate b").endswith("K")

    wait_until(shows_load)
    assert "ms" in page.text("#latency b")
    wait_until(lambda: page.text("#rate b") == "0")


def test_a_refusal_is_shown(browser, world):
    page = Page(browser, f"{world.url}{VIEW}&tool=viewshed&at=-500_5")
    page.settle()
    assert "observer is off the terrain" in page.text("#verdict")


def test_a_token_a_reload_and_a_stop(browser, tmp_path):
    (tmp_path / "tokens").write_text("open-sesame")
    with Server(
        "--terrain", write_wall_world(tmp_path), "--token-file", tmp_path / "tokens"
    ) as server:
        page = Page(browser, f"{server.url}{VIEW}&at=400_100_600_100")
        for token, notice in [
            ("open-barley", ""),
            ("open-sesame", "The token is not one of this server's"),
        ]:
            wait_until(page.find("#token").is_displayed)
            assert (page.text("#notice"), page.text("#world")) == (notice, "")
            page.find("#token").send_keys(token, Keys.ENTER)
        page.settle()
        assert page.text("#verdict") == "Blocked"

        write_wall_world(tmp_path, ridge_m=0)
        server.process.send_signal(signal.SIGHUP)
        verdict = "return document.querySelector('#verdict')?.textContent"
        wait_until(lambda: browser.execute_script(verdict) == "Visible")
    wait_until(lambda: page.text("#health") == "Not answering")


def test_the_busiest_clients_are_listed_and_the_latency_has_a_key(page, world):
    client = world.client(name="gunner")

    def leads():
        client.viewshed((300, 300, 10), cell_size_m=2)
        return page.texts("#clients td")[:1] == ["gunner"]

    wait_until(leads)
    assert "in the server" in page.text("#latency figcaption")
    assert page.texts("#latency li") == ["median call", "99th percentile"]


def test_coverage_of_two_discs(page):
    page.choose("coverage")
    page.fill("radius", 150)
    page.click((50, 100), (100, 100))
    one, two = 3.1416 * 150**2, 41_250  # a disc, and the lens of two that are 100 m apart
    behind_ridge = 7_750
    figures = page.figures()
    assert float(figures["Of two or more"].removesuffix(" m²").replace(",", "")) == pytest.approx(
        two, rel=0.03
    )
    assert float(page.text("#verdict").split("%")[0]) == pytest.approx(
        100 - 100 * behind_ridge / (2 * one - two), abs=1
    )
    assert page.texts("#legend li") == ["seen by none", "one", "two", "more"]
    assert page.colour(75, 100)[1] > page.colour(75, 100)[0] + 50, "green, where both see"
    page.find("#clear").click()
    assert page.text("#verdict").startswith("Click each")


def test_radio_is_weaker_behind_the_ridge(page):
    page.choose("radio")
    page.fill("mhz", 3000)
    page.click((50, 100))
    assert page.text("#verdict").startswith("Median loss")
    assert page.texts("#legend li")[0] == "under 90 dB"
    assert page.colour(80, 100)[0] > 220 > 170 > page.colour(-30, 100)[0]


def test_reach_on_the_flat_is_a_disc(page, world):
    page.choose("reach")
    page.fill("minutes", 2)
    page.click((120, 100))
    radius_m = 120 * 100 / world.client().route([(700, 300), (800, 300)]).time_s
    area = float(page.text("#verdict").split(" m²")[0].replace(",", ""))
    assert area == pytest.approx(3.1416 * radius_m**2, rel=0.05)
    assert page.texts("#legend li") == ["30 s", "60 s", "90 s", "2 min"]


@pytest.mark.parametrize(
    ("words", "centre"),
    [
        ("BOIS DE L'ETE", (150, 850)),
        ("ét", (150, 850)),
        ("700, 250", (700, 250)),
        ("250 N 700 E", (700, 250)),
        ("N 250 E 700", (700, 250)),
        ("bois  de", (150, 850)),
    ],
)
def test_a_place_is_found(page, words, centre):
    page.find("#place").send_keys(words, Keys.ENTER)
    wait_until(lambda: VIEW[1:] not in page.browser.current_url)
    view = page.browser.current_url.split("view=")[1].split("_")
    assert [float(number) for number in view[:2]] == pytest.approx(centre, abs=1)


@pytest.mark.parametrize(
    ("words", "cause"), [("Atlantis", "No feature"), ("-50 9", "off the terrain")]
)
def test_a_place_that_is_not_there_says_so(page, words, cause):
    page.find("#place").send_keys(words, Keys.ENTER)
    wait_until(lambda: cause in page.text("#places"))


def test_nothing_is_wider_than_a_phone(page):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        page.settle()
        assert page.browser.execute_script("return document.documentElement.scrollWidth") == 360
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
