import json

import pytest
import torch

from tests.simulator.probes import Probe, run
from torch_ascend_ops.simulator import profile as profile_module

TILE = 4096


def streamed(tiles=4, passes=20):
    return run("double_buffered", torch.ones(2 * tiles * TILE), passes, count=tiles * TILE, cores=2)[1]


def bars(profile, tmp_path):
    """By the names of their process and thread."""
    profile.export_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    threads = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    rows = {}
    for event in events:
        if event["ph"] == "X":
            rows.setdefault((processes[event["pid"]], threads.get((event["pid"], event["tid"]))), []).append(
                event
            )
    return rows


def test_launch_record():
    profile = streamed()
    (launch,) = profile.launches
    assert (launch.kernel, launch.unit, launch.cores, launch.busiest_pipe) == (
        "double_buffered",
        "vector",
        2,
        "V",
    )
    assert launch.bytes_read == launch.bytes_written == profile.gm_bytes / 2 == 8 * TILE * 4
    assert launch.busiest_pipe_seconds == pytest.approx(4 * 20 * (22 + 64) / 1.8e9)
    assert launch.roofline_seconds == pytest.approx(8 * 20 * 64 / 40 / 1.8e9)
    assert profile.modelled_seconds == launch.modelled_seconds > launch.busiest_pipe_seconds


def test_table():
    profile = streamed()
    header, row, total = str(profile).splitlines()
    assert header.split("  ")[0] == "kernel"
    assert row.split()[:7] == [
        "double_buffered",
        "1",
        "2",
        "vector",
        "262,144",
        f"{1e6 * profile.modelled_seconds:.1f}",
        "V",
    ]
    assert total.startswith("Ascend910B3: ")
    assert "µs modelled" in total


def test_an_empty_profile_prints_and_exports(tmp_path):
    profile = Probe().profile
    assert "0.0 µs modelled, 0 bytes moved" in str(profile)
    assert bars(profile, tmp_path) == {}


def test_workspace_is_the_most_of_one_call():
    first = Probe()
    later = Probe(profile=first.profile)
    for probe, floats in ((first, 128), (first, 5), (later, 50)):
        probe.workspace(floats)
    first.run()
    later.run()
    assert first.profile.workspace_bytes == 4 * 133


def test_torch_steps_are_recorded_and_charged():
    probe = Probe(torch.ones(1000, 1000))
    (x,), profile = probe.operands, probe.profile
    assert probe.dense(x, torch.float32) is x
    probe.dense(x.permute((1, 0)), torch.half)
    probe.run()
    assert [launch.kernel for launch in profile.launches] == ["torch.copy"]
    assert profile.gm_bytes == 6e6
    assert profile.modelled_seconds == pytest.approx(profile.soc.launch_seconds(40) + 6e6 / 0.8e12)


def test_trace_has_a_row_for_each_core_and_pipe(tmp_path):
    profile = streamed()
    rows = bars(profile, tmp_path)
    (launch,) = rows.pop(("Ascend910B3 launches (modelled)", None))
    assert launch["dur"] == pytest.approx(1e6 * profile.modelled_seconds)
    assert set(rows) == {
        (f"vector core 0{core}", pipe) for core in (0, 1) for pipe in ("S", "MTE2", "V", "MTE3")
    }
    loads, vector, stores = (rows["vector core 01", pipe] for pipe in ("MTE2", "V", "MTE3"))
    assert [bar["name"] for bar in vector] == 80 * ["Abs"]
    assert 1 < loads[0]["ts"] < vector[0]["ts"] < stores[0]["ts"] < stores[-1]["ts"] < launch["dur"]
    assert loads[1]["ts"] < vector[19]["ts"]


def test_a_long_trace_is_coarser_and_loses_no_work(tmp_path):
    vector = bars(streamed(passes=1000), tmp_path)["vector core 00", "V"]
    assert len(vector) <= 256
    assert sum(bar["args"]["instructions"] for bar in vector) == 4000
    assert sum(bar["args"]["busy_us"] for bar in vector) == pytest.approx(4000 * 86 / 1800)


def test_a_full_trace_keeps_only_the_launches(tmp_path, monkeypatch):
    monkeypatch.setattr(profile_module, "TRACE_BYTES", 0)
    assert list(bars(streamed(), tmp_path)) == [("Ascend910B3 launches (modelled)", None)]
