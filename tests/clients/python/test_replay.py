"""--record, --replay and --compare, as an operator would use them."""

import json
import random
import signal
import subprocess
import threading
import time

import numpy as np
import pytest

import ridgeline as rl
from servers import BIN, Server, wait_until, write_wall_world

TOKEN = "open-sesame-4711"


def load(*words):
    words = [BIN / "ridgeline-load", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def replay(server, path, *flags, status=0):
    run = load("--server", server.address, "--replay", path, "--json", "--quiet", *flags)
    assert run.returncode == status, run.stderr + run.stdout
    return json.loads(run.stdout)


def force(first_id, west_m):
    ids = np.arange(first_id, first_id + 10)
    starts = np.random.default_rng(first_id).uniform(
        [west_m, 100, 2], [west_m + 300, 700, 40], (10, 3)
    )
    changes = rl.Changes().put_entities(ids, rl.Bodies("sphere", 1))
    return changes.move(ids, starts).watch_sight("sight").watch_collisions("bumps"), ids


def exercise(client, name):
    """Two simulators that are not in lockstep, and a third that asks about their edits."""
    has_ended = threading.Event()

    def wander():
        changes, ids = force(100, 550)
        dice = np.random.default_rng(7)
        with client.join_scene(name, member="red") as red:
            red.send(changes)
            while not has_ended.is_set():
                red.send(
                    rl.Changes().move(ids, dice.uniform([300, 100, 2], [800, 700, 90], (10, 3)))
                )
                client.in_scene(name).elevation([(200, 200)])

    with client.join_scene(name, member="blue", drives_clock=True) as blue:
        blue.send(force(1, 100)[0])
        red = threading.Thread(target=wander, daemon=True)
        red.start()
        wait_until(lambda: blue.poll() and "red" in blue.members)
        for tick in range(1, 31):
            crater = rl.Changes().put_patch("hole", (200, 200), radius_m=30, rise_m=-tick / 10)
            blue.send(crater, advance_to_s=tick, poses=tick % 10 == 0)
        with pytest.raises(rl.InvalidRequestError):
            blue.send(advance_to_s=3)
        with pytest.raises(rl.RidgelineError):
            blue.send(rl.Changes().remove_features("way/404"))
        has_ended.set()
        red.join()


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    (folder / "tokens").write_text(TOKEN)
    flags = ["--terrain", write_wall_world(folder), "--token-file", folder / "tokens"]
    with Server(*flags, "--record", folder / "day.rec") as server:
        client = server.client(token=TOKEN, name="tank")
        client.sight((400, 100, 2), (600, 100, 2))
        client.viewshed((400, 100, 10))
        client.reach((100, 100), 300)
        with pytest.raises(rl.InvalidRequestError):
            client.viewshed((-400, 100, 10))
        with pytest.raises(rl.NotFoundError):
            client.in_scene("absent").elevation([(5, 5)])
        with client.sight_stream() as stream:
            stream.send((5, 5, 2), (50, 50, 2))
            stream.receive()
        exercise(client, "war")
        time.sleep(1)
        client.elevation([(505, 5)])
        server.stop()
    return folder / "day.rec"


def test_a_replay_gets_the_recorded_answers_at_any_speed(recording, wall):
    once = replay(wall, recording, "--max-error-share", 0)
    assert (once["mismatches"], once["replay"]["notes"]) == (0, [])
    assert once["replay"]["compared"] == once["calls"]
    assert once["workloads"]["scene ticks"]["calls"] == 30
    assert {"StreamSight", "StreamReach", "GetElevation"} < once["workloads"].keys()
    assert once["duration_s"] > 1

    many = replay(wall, recording, "--speed", "max", "--copies", 3, "--repeat", 2)
    assert (many["calls"], many["errors"], many["mismatches"]) == (6 * once["calls"], 0, 0)
    assert wall.metric('ridgeline_client_calls_total{client="replay:tank"}') > many["calls"] / 2
    wait_until(lambda: wall.metric("ridgeline_scenes") == 0, 5)


def test_another_world_differs_where_it_should(recording, tmp_path):
    with Server("--terrain", write_wall_world(tmp_path, ridge_m=0)) as flat:
        found = replay(flat, recording, "--speed", "max", status=3)
    differing = {name: tally["mismatches"] for name, tally in found["workloads"].items()}
    assert (differing["CheckSight"], differing["GetElevation"], differing["StreamSight"]) == (
        1,
        1,
        0,
    )
    assert differing["scene ticks"] > 0
    listed = "\n".join(found["replay"]["differences"])
    assert "CheckSight from tank/" in listed
    assert listed.count("in scene war, tick") == 1
    assert "was played on" in found["replay"]["notes"][0]


def test_it_holds_no_credentials_and_is_private(recording):
    assert b"tank/" in recording.read_bytes()
    assert TOKEN.encode() not in recording.read_bytes()
    assert recording.stat().st_mode & 0o077 == 0


def test_one_that_is_cut_or_damaged_plays_as_far_as_it_goes(recording, wall, tmp_path):
    whole, last = recording.read_bytes(), 0
    for size in sorted(random.Random(1).sample(range(400, len(whole) - 200), 5)):
        (tmp_path / "cut").write_bytes(whole[:size])
        (tmp_path / "torn").write_bytes(
            whole[:size] + bytes([~whole[size] & 255]) + whole[size + 1 :]
        )
        cut, torn = (replay(wall, tmp_path / name, "--speed", "max") for name in ("cut", "torn"))
        assert last <= cut["calls"] == torn["calls"]
        assert (cut["errors"], cut["mismatches"]) == (0, 0)
        assert "cut short" in cut["replay"]["notes"][0]
        last = cut["calls"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not a recording"),
        (b"x,y\n" * 9, "is not a recording"),
        (b"Ridgeline recording 1\n", "holds no calls"),
    ],
)
def test_what_cannot_be_played_is_named(wall, tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    run = load("--server", wall.address, "--replay", tmp_path / "file")
    assert (run.returncode, cause in run.stderr) == (1, True)


def test_the_cap_ends_the_recording_and_not_the_server(wall, tmp_path):
    path = tmp_path / "short.rec"
    with Server(
        "--terrain", write_wall_world(tmp_path), "--record", path, "--max-record-bytes", "20KiB"
    ) as server:
        for _ in range(10):
            assert len(server.client().elevation([(5, 5)] * 200).status) == 200
        wait_until(lambda: "the recording has ended" in server.log())
        assert server.metric("ridgeline_recording") == 0
        assert 10_000 < server.metric("ridgeline_recording_bytes") == path.stat().st_size <= 20_480
    assert "--max-record-bytes" in replay(wall, path)["replay"]["notes"][0]


def test_no_file_is_overwritten(tmp_path):
    ground, path = write_wall_world(tmp_path), tmp_path / "day.rec"

    def refusal(record):
        ports = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
        words = [BIN / "ridgeline-server", "--terrain", ground, "--record", record, *ports]
        return subprocess.run(words, capture_output=True, text=True, check=False, timeout=60).stderr

    assert "is not a recording" in refusal(ground)
    assert "No such file" in refusal(tmp_path / "absent" / "day.rec")
    for calls in (0, 1, 0, 0):
        with Server("--terrain", ground, "--record", path) as server:
            assert "another server is recording" in refusal(path)
            for _ in range(calls):
                server.client(name="once").info()
            server.stop()
    assert sorted(file.name for file in tmp_path.glob("day.*")) == ["day.rec", "day.rec.1"]
    assert b"once/" in (tmp_path / "day.rec.1").read_bytes()


def test_a_scene_that_was_made_again_after_a_crash_replays(wall, tmp_path):
    path = tmp_path / "day.rec"
    with Server("--terrain", write_wall_world(tmp_path), "--record", path) as server:
        with server.client().join_scene("war", drives_clock=True) as scene:
            changes, ids = force(1, 350)
            scene.send(
                changes.put_patch("hill", (400, 400), radius_m=90, rise_m=40), advance_to_s=1
            )
            wait_until(lambda: b"hill" in path.read_bytes())
            server.kill()
            server.start()
            for tick in range(2, 7):
                places = np.random.default_rng(tick).uniform([200, 100, 2], [700, 700, 9], (10, 3))
                scene.send(rl.Changes().move(ids, places), advance_to_s=tick)
        server.stop()
    after = replay(wall, path, "--speed", "max", "--max-error-share", 0)
    assert after["workloads"]["scene ticks"]["calls"] == 5
    assert after["replay"]["compared"] == after["calls"]
    assert "cut short" in replay(wall, f"{path}.1", "--speed", "max")["replay"]["notes"][0]


def test_a_simulator_that_is_started_again_replays(wall, tmp_path):
    path = tmp_path / "day.rec"
    with Server("--terrain", write_wall_world(tmp_path), "--record", path) as server:
        with server.client().join_scene("war", drives_clock=True) as blue:
            for run in (1, 2):
                client = server.client()

                def join(client=client):
                    try:
                        return client.join_scene("war", member="red")
                    except rl.InvalidRequestError:  # Its last connection has not been missed yet.
                        return None

                wait_until(join).send(force(100 * run, 350)[0])
                blue.send(advance_to_s=run)
                client.close()
        server.stop()
    found = replay(wall, path, "--speed", "max", "--max-error-share", 0)
    assert found["replay"]["compared"] == found["calls"] > 5


def test_two_reports_are_compared(recording, wall, tmp_path):
    before = replay(wall, recording, "--speed", "max", "--report", tmp_path / "before.html")
    after = {**before, "p99_ms": 3 * before["p99_ms"], "connections": 9}
    (tmp_path / "after.json").write_text(json.dumps(after), encoding="utf-16")
    files = ["--compare", tmp_path / "before.html", tmp_path / "after.json"]

    compared = json.loads(load(*files, "--json").stdout)
    assert compared["p99_ms"]["ratio"] == pytest.approx(3)
    assert compared["workloads"]["CheckSight"]["p50_ms"]["ratio"] == 1
    assert compared["notes"] == ["the runs differ in connections: 4 and 9"]
    assert load(*files, "--max-slowdown", 3.1).returncode == 0
    slower = load(*files, "--max-slowdown", 2.9)
    assert (slower.returncode, "p99 ms went from" in slower.stderr) == (3, True)
    assert "is not the whole of" in load(*files[:2], recording).stderr


def test_a_call_that_timed_out_is_given_up_again(demo, tmp_path):
    with Server("--demo", "--record", tmp_path / "day.rec") as server:
        with pytest.raises(rl.DeadlineError):
            server.client(timeout_s=0.3).route(
                [(500, 500), (30000, 30000)], cell_size_m=2, thorough=True
            )
        server.stop()
    found = replay(demo, tmp_path / "day.rec", "--max-error-share", 0, "--timeout", 100)
    assert found["replay"]["compared"] == found["calls"] - 1


def test_copies_of_a_scene_wait_for_room(recording, tmp_path):
    with Server("--terrain", write_wall_world(tmp_path), "--max-scenes", 2) as server:
        found = replay(server, recording, "--speed", 1000, "--copies", 5, "--max-error-share", 0)
    assert found["workloads"]["scene ticks"]["calls"] == 150


def test_only_the_server_s_own_terrain_is_played_from_a_recording_of_two(wall, tmp_path):
    with Server(
        "--terrain", write_wall_world(tmp_path), "--record", tmp_path / "day.rec"
    ) as server:
        server.client().elevation([(505, 5)])
        write_wall_world(tmp_path, ridge_m=0)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded the terrain" in server.log())
        server.client().elevation([(505, 5)])
        server.stop()
    found = replay(wall, tmp_path / "day.rec")
    assert found["workloads"]["GetElevation"]["calls"] == 1
    assert "another terrain" in found["replay"]["notes"][0]
