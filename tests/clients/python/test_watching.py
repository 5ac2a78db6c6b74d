"""Who causes the load: metrics by client, the log of slow calls, and request ids."""

import json
import queue
import socket
import subprocess
import urllib.request

import grpc
import numpy as np
import pytest

import ridgeline as rl
from servers import BIN, Server, wait_until

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
# It takes many seconds.
LONG_WALK = {"waypoints": [(500, 500), (30000, 30000)], "cell_size_m": 2, "thorough": True}


@pytest.fixture(scope="module")
def server():
    with Server("--demo", "--slow-call-ms", 0) as it:
        yield it


def logged(server, message, **wanted):
    def find():
        for line in server.log().splitlines():
            fields = dict(word.split("=", 1) for word in line.split() if "=" in word)
            if f" {message} " in line and wanted.items() <= fields.items():
                return fields
        return None

    return wait_until(find)


def of(server, name, client):
    return server.metric(f'ridgeline_client_{name}_total{{client="{client}"}}')


def raw_error(server, *metadata):
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary("/ridgeline.v1.TerrainService/StreamViewshed")(b"", metadata=metadata)
    return dict(raised.value.trailing_metadata())


def test_work_is_put_down_to_the_client_that_asked_for_it(server):
    ends = np.random.default_rng(1).uniform([0, 0, 2], [30000, 30000, 50], (2, 48000, 3))
    server.client(name="heavy").sight(*ends, hits=True)
    light = server.client(name="light")
    for _ in range(5):
        light.sight(ends[0, 0], ends[1, 0])
    server.client(name="walker").route([(5000, 5000), (9000, 9000)])

    assert (of(server, "queries", "heavy"), of(server, "queries", "light")) == (48000, 5)
    assert of(server, "calls", "light") == 6, "with the one that asks for the limits"
    assert 0 < 10 * of(server, "work_seconds", "light") < of(server, "work_seconds", "heavy")
    line = logged(server, "slow call", method="CheckSight", queries="16384")
    assert line["client"].startswith("heavy/")
    assert line["peer"].startswith("127.0.0.1:")
    assert int(line["request_bytes"]) // 16384 == 48
    assert min(float(line[f"{stage}_ms"]) for stage in ("prepare", "exact")) > 0
    walk = logged(server, "slow call", method="PlanRoutes")
    stages = [float(walk[f"{stage}_ms"]) for stage in ("prepare", "cull", "exact", "search")]
    assert stages[-1] > 0
    assert sum(stages) / 1e3 == pytest.approx(of(server, "work_seconds", "walker"), abs=1e-3)


def test_clients_are_named_by_default_and_a_name_stays_text(server):
    subprocess.run([BIN / "ridgeline", "info", "--server", server.address], check=True)
    assert of(server, "calls", f"ridgeline@{socket.gethostname()}"[:64]) > 0
    raw_error(server)
    assert of(server, "calls", "127.0.0.1") == 1
    raw_error(server, ("ridgeline-client", 'a"} 1 x{y="\\/7'))
    assert of(server, "calls", "a___1_x_y=__") == 1
    server.client(name="Öde\n/x").info()
    assert of(server, "calls", "_de__x") == 1


def test_many_names_make_few_series():
    with Server("--demo") as server:
        for number in range(100):
            raw_error(server, ("ridgeline-client", f"client-{number}"))
        with urllib.request.urlopen(f"{server.url}/metrics") as page:
            assert page.read().count(b"\nridgeline_client_calls_total{") == 65
        assert of(server, "calls", "(other)") == 36
        assert "slow call" not in server.log()


def test_a_deadline_is_counted_as_one_and_its_error_leads_to_the_log():
    with Server("--demo") as server:
        for _ in range(3):
            with pytest.raises(rl.DeadlineError) as raised:
                server.client(name="hasty", timeout_s=0.5).route(**LONG_WALK)
            assert raised.value.request_id in str(raised.value)
            line = logged(server, "slow call", request_id=raised.value.request_id)
            assert (line["method"], line["code"]) == ("PlanRoutes", "DEADLINE_EXCEEDED")
        words = ["route", "-", "--cell-size", "2", "--thorough", "--timeout", "0.5"]
        command = subprocess.run(
            [BIN / "ridgeline", *words, "--server", server.address, "--client-name", "hasty"],
            input="x1,y1,x2,y2\n500,500,30000,30000",
            text=True,
            capture_output=True,
            check=False,
        )
        assert "(request " in command.stderr
        logged(server, "slow call", request_id=command.stderr.split("(request ")[1][:16])
        assert of(server, "deadlines_exceeded", "hasty") == 4
        calls = 'ridgeline_calls_total{{code="{}",method="PlanRoutes"}}'.format
        assert (server.metric(calls("DEADLINE_EXCEEDED")), server.metric(calls("CANCELLED"))) == (
            4,
            0,
        )


def test_a_call_that_is_given_up_early_is_cancelled(server):
    before = server.metric("ridgeline_route_requests")
    request = rl.v1.routes_pb2.PlanRoutesRequest(cell_size_m=2, thorough=True)
    request.waypoints.points.x[:] = request.waypoints.points.y[:] = [500, 30000]
    with grpc.insecure_channel(server.address) as channel:
        plan = channel.unary_unary("/ridgeline.v1.TerrainService/PlanRoutes")
        call = plan.future(request.SerializeToString(), 300, [("x-request-id", "given-up")])
        wait_until(lambda: server.metric("ridgeline_route_requests") > before)
        call.cancel()
    assert logged(server, "slow call", request_id="given-up")["code"] == "CANCELLED"


def test_an_error_carries_the_id_and_a_trace_is_taken_up(server):
    traceparent = f"00-{TRACE}-{PARENT}-01"
    assert raw_error(server, ("traceparent", traceparent))["x-request-id"] == TRACE
    assert logged(server, "slow call", request_id=TRACE)["parent_id"] == PARENT
    made_up = raw_error(server, ("traceparent", traceparent.upper()))["x-request-id"]
    assert "trace_id" not in logged(server, "slow call", request_id=made_up)

    with pytest.raises(rl.InvalidRequestError) as raised:
        server.client(traceparent=lambda: traceparent).viewshed((-500, -500, 2))
    assert logged(server, "slow call", request_id=raised.value.request_id)["trace_id"] == TRACE


def test_refusals_name_the_flooder():
    with Server("--demo", "--max-queued-requests", 2) as server:
        words = ["--workload", "los-high", "--concurrency", "64", "--duration", "0.5", "--json"]
        run = subprocess.run(
            [BIN / "ridgeline-load", "--server", server.address, "--client-name", "flood", *words],
            capture_output=True,
            check=False,
        )
        assert of(server, "refusals", "flood") == json.loads(run.stdout)["errors"] > 0


def test_late_ticks_are_reported_by_scene(server):
    changes = rl.Changes().put_entities([1, 2]).move([1, 2], [(100, 100, 2), (300, 100, 2)])
    changes.watch_sight("q")
    for name, step_s in [("hurried", 1e-9), ("leisurely", 3600)]:
        with server.client().join_scene(name, drives_clock=True) as scene:
            scene.send(changes)
            for tick in range(1, 6):
                scene.send(advance_to_s=tick * step_s)
    count = 'ridgeline_scene_{}_total{{scene="{}"}}'.format
    assert [server.metric(count("ticks", name)) for name in ("hurried", "leisurely")] == [5, 5]
    assert [server.metric(count("late_ticks", name)) for name in ("hurried", "leisurely")] == [4, 0]
    assert logged(server, "late tick", scene="hurried")["entities"] == "2"
    assert server.log().count("late tick") == 1
    assert of(server, "work_seconds", "scene:hurried") > 0


def test_work_that_is_thrown_away_is_still_charged():
    with Server("--demo") as server:
        before = server.metric("process_cpu_seconds_total")
        for calls in range(1, 4):
            with pytest.raises(rl.DeadlineError):
                server.client(name="hog", timeout_s=0.1).viewshed(
                    (15000, 15000, 300), cell_size_m=4
                )
            wait_until(lambda calls=calls: of(server, "deadlines_exceeded", "hog") >= calls)
        used_s = server.metric("process_cpu_seconds_total") - before
        assert of(server, "work_seconds", "hog") > used_s / 2


def test_a_scene_s_errors_have_its_stream_s_id(server):
    with server.client(timeout_s=1).join_scene("undriven") as scene:
        with pytest.raises(rl.RidgelineError) as refused:
            scene.send(rl.Changes().remove_features("way/404"))
        logged(server, "slow call", request_id=refused.value.request_id, scene="undriven")
        with pytest.raises(rl.DeadlineError, match=refused.value.request_id):
            scene.send(advance_to_s=1)


def test_a_deadline_in_the_middle_of_a_streamed_request_is_one(server):
    first = rl.v1.collisions_pb2.DetectCollisionsRequest(more=True).SerializeToString()
    messages = queue.SimpleQueue()
    messages.put(first)
    with grpc.insecure_channel(server.address) as channel:
        step = channel.stream_stream("/ridgeline.v1.TerrainService/StreamCollisions")
        with pytest.raises(grpc.RpcError):
            next(step(iter(messages.get, None), 1, [("x-request-id", "unfinished")]))
        messages.put(None)
    assert logged(server, "slow call", request_id="unfinished")["code"] == "DEADLINE_EXCEEDED"
