import json

import pytest

from browser import NAME, VIEW, Page, open_browser
from servers import Server, write_wall_world


@pytest.fixture(scope="session")
def demo():
    with Server("--demo") as server:
        yield server


@pytest.fixture(scope="session")
def cramped():
    """The same world, on a server that takes only small messages."""
    with Server("--demo", "--max-items", 50, "--max-matrix-pairs", 200) as server:
        yield server


@pytest.fixture(scope="session")
def wall(tmp_path_factory):
    with Server("--terrain", write_wall_world(tmp_path_factory.mktemp("wall"))) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    with open_browser() as driver:
        yield driver


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """With a house 200 m west of the middle, and a wood north of that."""
    folder = tmp_path_factory.mktemp("console")
    ring = [[265, 465], [345, 465], [345, 545], [265, 545], [265, 465]]
    house = {
        "type": "Feature",
        "properties": {"building": "yes", "height": 30, "name": NAME},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    edge = [[100, 800], [200, 800], [200, 900], [100, 900], [100, 800]]
    wood = {
        "type": "Feature",
        "properties": {"natural": "wood", "name": "Bois de l'Été"},
        "geometry": {"type": "Polygon", "coordinates": [edge]},
    }
    (folder / "map.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [house, wood]})
    )
    # Each picture then takes many calls.
    limit = ["--max-items", 1000]
    with Server(
        "--terrain", write_wall_world(folder), "--features", folder / "map.geojson", *limit
    ) as server:
        yield server


@pytest.fixture
def page(browser, world):
    browser.get_log("browser")
    opened = Page(browser, world.url + VIEW)
    opened.settle()
    yield opened
    assert [line for line in browser.get_log("browser") if line["level"] == "SEVERE"] == []
