"""python -m torch_ascend_ops.simulator, on whole AscendC programs."""

import functools
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.simulator.probes import CHIP_910B, CHIP_950
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.simulator import __main__ as command
from torch_ascend_ops.simulator.build import build

CASES = Path(__file__).parent / "programs/cases.asc"
UNITS = CASES.with_name("units.asc")
DOUBLING = Path(__file__).parents[2] / "examples/doubling.asc"
COMMAND = [sys.executable, "-m", "torch_ascend_ops.simulator"]
TILES = np.random.default_rng(0).uniform(0.5, 3, (32, 256)).astype(np.float16).astype(np.float32)
TILES[0] -= 2
both_chips = pytest.mark.parametrize("chip", [CHIP_910B, CHIP_950])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return functools.cache(lambda arch: build([CASES], [], arch, tmp_path_factory.mktemp("program")))


@pytest.fixture
def main(tmp_path, monkeypatch):
    """The command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return command.main


@pytest.fixture
def case(main, built, monkeypatch):
    """Runs a kernel of cases.asc, which is built only once. Gives the exit status and the faults."""
    monkeypatch.setattr(command, "build", lambda files, flags, arch, folder: built(arch))
    TILES.tofile("in.bin")

    def run(name, chip=CHIP_910B):
        status = main(["--soc", chip, "--json", "report.json", str(CASES), "--", name])
        return status, json.loads(Path("report.json").read_text())["faults"]

    return run


def output():
    return np.fromfile("out.bin", np.float32).reshape(TILES.shape)


def line_of(source, ending):
    (number,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(ending)]
    return number


def test_the_walk_through(main, capfd):
    ran = subprocess.run([*COMMAND, DOUBLING], capture_output=True, text=True)
    line = 1 + DOUBLING.read_text().splitlines().index("    Muls(tile, tile, 2.0f, kEach);")
    assert (ran.returncode, ran.stdout) == (1, "42\n")
    assert re.findall(r"(\S+): (\w+) fault", ran.stderr)[0] == (f"{DOUBLING}:{line}", "synchronisation")

    assert main(["-D", "MENDED", "--json", "report.json", "--trace", "trace.json", str(DOUBLING)]) == 0
    printed, report = capfd.readouterr(), json.loads(Path("report.json").read_text())
    assert printed.out == "42\n"
    assert "µs modelled" in printed.err
    (launch,) = report["launches"]
    assert (launch["kernel"], launch["gm_bytes"], report["faults"]) == ("doubling", 2 * 8 * 4096 * 4, [])
    assert 1e-6 < launch["modelled_seconds"] < 1e-5
    assert "Muls" in {event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]}


@pytest.mark.sampled
@both_chips
@pytest.mark.parametrize("kernel, bound", [("floats", 3e-7), ("halves", 2e-3)])
def test_arithmetic(case, kernel, bound, chip):
    a, b = TILES[:2].astype(np.float64)
    binary = [a + b, a - b, a * b, a / b, np.maximum(a, b), np.minimum(a, b)]
    compound = [np.maximum(a + b, 0), np.maximum(a - b, 0), a * b + b, a * b + b, 3 * a + b]
    unary = [np.where(a > 0, a, a / 4), np.maximum(a, 0), np.exp(a), np.log(b), 1 / b, b**-0.5]
    unary += [np.floor(a), np.ceil(a)]
    assert case(kernel, chip) == (0, [])
    np.testing.assert_allclose(output()[:19], binary + compound + unary, rtol=bound, atol=2 * bound)


@both_chips
@pytest.mark.parametrize(
    "kernel, expected",
    [
        ("exchange<true>", 2 * TILES[1::-1]),
        ("atomic_sum", TILES[:3].sum(0, keepdims=True)),
        ("liberties", 2 * np.rint(TILES[:1])),
        ("pair_sums", [np.pad(TILES[0, ::2] + TILES[0, 1::2], (0, 128))]),
    ],
)
@pytest.mark.sampled
def test_correct_kernels_raise_no_alarm(case, kernel, expected, chip):
    assert case(kernel, chip) == (0, [])
    np.testing.assert_array_equal(output()[: len(expected)], expected)


def test_threads_meet_at_a_barrier(case):
    assert case("reversal", CHIP_950) == (0, [])
    np.testing.assert_array_equal(output()[0], (TILES[0] + TILES[1])[::-1])


@pytest.mark.parametrize("kernel", ["vector_by_zero", "threads_by_zero"])
def test_only_the_scalar_unit_must_not_divide_by_zero(case, kernel):
    assert case(kernel, CHIP_950) == (0, [])
    np.testing.assert_array_equal(output()[0], np.inf)


def test_threads_may_share_a_counter_atomically(case):
    assert case("atomic_counter", CHIP_950) == (0, [])
    np.testing.assert_array_equal(output()[0], 256)


@pytest.mark.parametrize(
    "kernel, expected", [("first::twin", [1, 0]), ("second::twin", [0, 1]), ("parameters", [320.5, 0])]
)
def test_a_launch_reaches_its_kernel(case, kernel, expected):
    assert case(kernel) == (0, [])
    assert list(output()[0, :2]) == expected


@pytest.mark.parametrize(
    "chip, core", [(CHIP_910B, 220), pytest.param(CHIP_950, 310, marks=pytest.mark.long)]
)
def test_each_unit_runs_the_code_under_its_own_macros(main, monkeypatch, capfd, tmp_path, chip, core):
    program = build([UNITS], [], SOCS[chip].arch, tmp_path)
    monkeypatch.setattr(command, "build", lambda *_: program)
    assert main(["--soc", chip, str(UNITS)]) == 0
    assert capfd.readouterr().out == f"0 1{core} 2{core} 2{core}\n"
    assert main(["--soc", chip, str(UNITS), "--", "shifted"]) == 1
    assert f"{UNITS}:{line_of(UNITS, '// out of bounds')}: memory fault" in capfd.readouterr().err


@pytest.mark.parametrize("kernel, count, first", [("no_load", 1024, 0), ("half_written", 512, 512)])
def test_never_written_data_must_not_reach_the_host(case, kernel, count, first):
    status, (fault,) = case(kernel)
    assert (status, fault["kind"], fault["line"]) == (1, "undefined", line_of(CASES, "// reaches the host"))
    assert fault["message"].endswith(f"{count} of the {TILES.nbytes} bytes, from byte {first}")


def test_the_rest_of_a_short_results_block_is_a_warning(case, capfd):
    assert case("one_sum") == (0, [])
    assert re.search("padding warning: .* 28 of the .* from byte 4", capfd.readouterr().err)
    np.testing.assert_allclose(output()[0, 0], TILES[0, :64].sum(), rtol=1e-6)


def test_a_truncated_copy_is_a_warning(case, capfd):
    line = line_of(CASES, "// ragged_copy truncation")
    assert case("ragged_copy") == (0, [])
    assert re.search(f"{CASES}:{line}: truncation warning: .* last 20 bytes", capfd.readouterr().err)
    assert [warning["line"] for warning in json.loads(Path("report.json").read_text())["warnings"]] == [line]
    np.testing.assert_array_equal(output()[0, :13], np.pad(TILES[0, :8], (0, 5)))


def test_a_program_runs_in_a_small_address_space(case, built, monkeypatch, tmp_path):
    limited = tmp_path / "limited"
    limited.write_text(f'#!/bin/sh\nulimit -v {1 << 20}\nexec {built(2201)} "$@"\n')
    limited.chmod(0o700)
    monkeypatch.setattr(command, "build", lambda *_: limited)
    assert case("atomic_sum") == (0, [])
    np.testing.assert_array_equal(output()[0], TILES[:3].sum(0))


def test_the_host_converts_bfloat16(case):
    assert case("host_bfloat16") == (5, [])


ON_910B = [
    "two_faults",
    "past_the_end",
    "misaligned",
    "never_written",
    "lonely_wait",
    "lonely_barrier",
    "scalar_bfloat16",
    "scalar_by_zero",
]
ON_950 = ["shared_counter", "no_barrier"]


@pytest.mark.parametrize("kernel", ON_910B + ON_950)
def test_each_fault_is_reported_once_at_its_line(case, kernel):
    marks = [re.search(rf"// {kernel} (\w+)$", line) for line in CASES.read_text().splitlines()]
    expected = [(mark[1], str(CASES), number) for number, mark in enumerate(marks, 1) if mark]
    status, faults = case(kernel, CHIP_950 if kernel in ON_950 else CHIP_910B)
    assert (status, [(fault["kind"], fault["file"], fault["line"]) for fault in faults]) == (1, expected)


@pytest.mark.parametrize(
    "kernel, kind",
    [
        ("exchange<false>", "race"),
        ("wild_pointer", "crash"),
        pytest.param("endless", "hang", marks=pytest.mark.long),
    ],
)
def test_faults_of_a_whole_kernel(case, kernel, kind):
    status, faults = case(kernel)
    assert (status, {fault["kind"] for fault in faults}) == (1, {kind})


def test_the_programs_own_end(case, capfd):
    assert case("own_status") == (7, [])
    assert case("host_crash") == (128 + signal.SIGABRT, [])
    assert "crashed outside its kernels" in capfd.readouterr().err


@pytest.mark.parametrize(
    "source, message",
    [
        ("void f() { AscendC::NoSuchCall(1); }", "the simulator lacks.*AscendC::NoSuchCall"),
        ('#include "lib/matmul_intf.h"', "leaves out the Matmul library"),
        ("int main() { nowhere<<<1>>>(); }", "no __global__ function has that name"),
    ],
)
def test_a_program_that_does_not_build(main, capfd, source, message):
    Path("bad.asc").write_text(source)
    assert main(["--json", "report.json", "bad.asc"]) == 2
    assert re.search(message, capfd.readouterr().err)
    assert json.loads(Path("report.json").read_text()) == {"launches": [], "faults": [], "warnings": []}


@pytest.mark.long
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_program_does_not_outlive_the_command(tmp_path, ending):
    source = tmp_path / "sleeper.cpp"
    source.write_text(
        "#include <cstdio>\n#include <unistd.h>\n"
        'int main() { printf("%d\\n", getpid()); fflush(stdout); pause(); }'
    )
    with subprocess.Popen([*COMMAND, source], stdout=subprocess.PIPE) as running:
        program = Path(f"/proc/{int(running.stdout.readline())}")
        running.send_signal(ending)
        assert running.stdout.read() == b""  # it ends when the program's copy of the pipe closes
    time.sleep(0.1)
    assert not program.exists() or "State:\tZ" in (program / "status").read_text()
