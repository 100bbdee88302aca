"""Each check fires on a kernel with that one fault, and passes the same kernel without it."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from tests.simulator.probes import CHIP_910B, CHIP_950, Probe, run
from torch_ascend_ops.simulator.device import SimulatorError

both_chips = pytest.mark.parametrize("chip", [CHIP_910B, CHIP_950])

UNORDERED = "missing synchronisation: "
STORED = "never-written data reaches device memory"
BY_ZERO = "a division: the scalar unit divides by zero"
IN_SCALAR = "GetValue: never-written data reaches a scalar"
STALE = "the scalar unit's cache may hold a stale value"

FAULTS = {
    "ub_capacity": r"InitBuffer: the buffers need \d+ bytes of UB",
    "buffer_count": "InitBuffer: .* at most 64 buffers",
    "cube_buffer_on_vector_core": "InitBuffer: a vector core has no such buffer",
    "cube_flag_on_vector_core": "SetFlag: a vector core has no M pipe",
    "second_tpipe": "TPipe: .* only one TPipe",
    "no_buffer": "Duplicate: a tensor has no buffer",
    "misaligned_operand": "Duplicate: dst is misaligned",
    "past_buffer": r"Duplicate: dst is out of range: bytes \[0, 260\) of a UB buffer of 256",
    "strided_past_buffer": "Duplicate: dst is out of range",
    "copy_to_scratch": "DataCopyPad: a copy cannot reach a buffer at VECCALC",
    "read_past_tensor": "DataCopyPad: it reads device memory out of range",
    "write_past_tensor": "DataCopyPad: it writes device memory out of range",
    "read_before_tensor": "DataCopyPad: it reads device memory out of range",
    "write_to_input": "DataCopyPad: it writes to a read-only tensor",
    "gather_past_buffer": "Gather: src is out of range",
    "gather_misaligned": "Gather: .* misaligned",
    "truncated_copy": "DataCopy: count 9 is no multiple of 32 bytes",
    "scalar_division": BY_ZERO,
    "scalar_zero_by_zero": BY_ZERO,
    "scalar_remainder": BY_ZERO,
    "zero_count": "Duplicate: count is 0",
    "wide_mask": "Duplicate: the mask's last lane is 65",
    "zero_target_stride": "Duplicate: a block stride is 0",
    "ragged_copy": "DataCopyPad: blockLen 33 is no multiple of the element size",
    "many_pieces": "DataCopyPad: blockCount is 4096",
    "long_padding": "DataCopyPad: the padding in bytes is 36",
    "long_gather": "Gather: count is 16384",
    "ragged_compare": "CompareScalar: count 72 does not fill whole repeats",
    "long_shift": "ShiftLeft: the shift is 33",
    "signed_shift_left": "ShiftLeft: it does not take int32",
    "integer_divide": "Div: it does not take int32",
    "integer_order": "CompareScalar: int32 can be compared only by EQ",
    "cast_mode": "Cast: float to int32 does not take CAST_NONE",
    "cast_pair": "Cast: it does not take float to int8",
    "select_mode": "Select: these operands need mode 1",
    "single_transpose_with_stride": "TransDataTo5HD: with one repeat both strides must be 0",
    "partial_overlap": "Adds: dst overlaps src0 in part",
    "repeat_reads_earlier_output": "Adds: dst overlaps src0: repeat 1 reads what repeat 0 wrote",
    "accumulate_into_first": "Add: dst overlaps src0",
    "accumulate_products": "Axpy: dst overlaps itself",
    "broadcast_in_place": "Brcb: dst overlaps src",
    "queue_without_buffers": "AllocTensor: the queue has no buffers",
    "queue_buffers_at_one_position": "InitBuffer: the number of queue buffers at one position is 9",
    "queue_exhausted": "AllocTensor: all 1 buffers of the queue are in use",
    "queue_too_shallow": "EnQue: the queue is full",
    "queue_empty": "DeQue: the queue is empty",
    "use_while_queued": "Abs: src0 is a tensor that is still in its queue",
    "leak": "the kernel's end: a queue's tensor is never freed",
    "double_free": "FreeTensor: the tensor is already freed",
    "use_after_free": "Abs: src0 is a tensor that is freed",
    "queue_bypassed": f"Abs: {UNORDERED}V reads src0, which MTE2 may still be writing",
    "unpaired_set": "the kernel's end: flag MTE2_V 0 is set and never waited for",
    "unpaired_wait": "WaitFlag: flag MTE2_V 0 is waited for and was not set",
    "flag_taken_by_queue": "SetFlag: flag V_MTE2 0 is set twice",
    "flag_set_too_early": f"Abs: {UNORDERED}V reads src0, which MTE2",
    "store_before_compute": f"DataCopyPad: {UNORDERED}MTE3 reads src, which V may still be writing",
    "reload_while_read": f"DataCopyPad: {UNORDERED}MTE2 writes dst, which V may still be reading",
    "broken_chain_of_flags": f"DataCopyPad: {UNORDERED}MTE2 writes dst, which MTE3 may still be reading",
    "two_loads_to_one_place": f"DataCopyPad: {UNORDERED}MTE2 writes dst, which MTE2 may still be writing",
    "two_stores_to_one_place": f"DataCopyPad: {UNORDERED}MTE3 writes device memory that MTE3",
    "read_back": f"DataCopyPad: {UNORDERED}MTE2 reads device memory that MTE3",
    "no_barrier_before_gather": f"Gather: {UNORDERED}Gather and TransDataTo5HD need PipeBarrier",
    "no_barrier_after_gather": f"Abs: {UNORDERED}Gather and TransDataTo5HD need PipeBarrier",
    "poison_stored": f"DataCopyPad: {STORED}, at byte 28",
    "poison_in_scalar": IN_SCALAR,
    "poison_in_padding": IN_SCALAR,
    "poison_summed": IN_SCALAR,
    "poison_selects": IN_SCALAR,
    "poison_as_offset": "Gather: never-written data is used as an offset",
    "poison_from_workspace": IN_SCALAR,
    "poison_from_last_use": IN_SCALAR,
    "cached_flag": f"GetValue: {STALE}",
    "scalar_store": "SetValue: the scalar unit writes device memory",
    "flag_never_written": "ReadGmByPassDCache: never-written data reaches a scalar",
    "flag_on_its_way": f"ReadGmByPassDCache: {UNORDERED}S reads device memory that MTE3 may still be writing",
}

RACES = {
    "both_write": "writes byte 28 of a tensor, which another core of this launch writes",
    "read_anothers_write": "reads byte 28 of a tensor, which another core of this launch writes",
    "write_anothers_read": "writes byte 28 of a tensor, which another core of this launch reads",
}

# In the order of each file's enum Slip.
CUBE_SLIPS = [
    f"LoadData: {UNORDERED}MTE1 reads src, which MTE2",
    f"Fixpipe: {UNORDERED}FIX reads src, which M may",
    f"Mmad: {UNORDERED}M writes C, which M may",
    "Mmad: m = 1 selects the vector mode",
    f"Fixpipe: {STORED}, at row 19, column 0",
    "Mmad: A is misaligned",
    "Mmad: A must be in L0A, and is in L1",
    f"Fixpipe: {STORED}, at row 0, column 0",
    f"Fixpipe: {STORED}",
    r"InitBuffer: the buffers need \d+ bytes of L0C",
    "FreeTensor: flag M_MTE1 8 is needed",
    "Mmad: the HF32 mode is on",
]
SIMT_SLIPS = [
    "it reads device memory out of range",
    "never-written data reaches a thread",
    f"{UNORDERED}V reads a thread's element, which MTE2",
    "the number of threads is 2049",
    r"the UB that the launch keeps from the data cache is 1024, outside \[1056, 221184\]",
    "it writes to a read-only tensor",
    "race between threads: thread 1 writes what another writes",
]


def test_every_faulty_kernel_is_listed():
    source = Path(__file__).with_name("faults.asc").read_text()
    assert set(re.findall(r"^FAULT\((\w+)\)", source, re.MULTILINE)) == {
        *FAULTS,
        *RACES,
        "accumulate_into_second",
    }


@both_chips
@pytest.mark.parametrize("kernel", FAULTS)
def test_fault(kernel, chip):
    x = torch.ones(4096)
    with pytest.raises(SimulatorError, match=f"^{kernel} on {chip}: .*vector core 0, {FAULTS[kernel]}"):
        run(kernel, x, 1, chip=chip)
    run(kernel, x, 0, chip=chip)
    assert (x == 1).all()


def test_only_the_950_has_no_barrier_between_repeats():
    x = torch.ones(8)
    run("accumulate_into_second", x, 1)
    run("accumulate_into_second", x, 0, chip=CHIP_950)
    with pytest.raises(SimulatorError, match="Add: dst overlaps src1: repeat 1 reads what repeat 0 wrote"):
        run("accumulate_into_second", x, 1, chip=CHIP_950)


@pytest.mark.parametrize("kernel", RACES)
def test_race(kernel):
    with pytest.raises(SimulatorError, match=f"core 1, DataCopyPad: race between cores: it {RACES[kernel]}"):
        run(kernel, torch.ones(64), 1, cores=2)
    run(kernel, torch.ones(64), 0, cores=2)


def test_a_flag_is_not_read_through_a_plain_pointer():
    with pytest.raises(SimulatorError, match=f"a pointer: {STALE}"):
        run("flag_by_pointer", torch.ones(8), 1, chip=CHIP_950)
    run("flag_by_pointer", torch.ones(8), 0, chip=CHIP_950)


@pytest.mark.parametrize("writer", [0, 1])
def test_a_flag_comes_from_an_earlier_launch(writer):
    probe = Probe(output_size=8)
    probe.add("fill", probe.outputs[0], count=8)
    probe.add("flag_of_this_launch", probe.outputs[0], choice=1, count=2, cores=2)
    probe.run()
    probe.add("flag_of_this_launch", probe.outputs[0], choice=1, count=writer, cores=2)
    with pytest.raises(SimulatorError, match="race between cores"):
        probe.run()


def test_launches_do_not_race_with_each_other():
    probe = Probe(output_size=16)
    for _ in range(2):
        probe.add("both_write", probe.outputs[0], cores=2)
    assert (probe.run()[0] == 1).all()


@both_chips
@pytest.mark.parametrize("slip, message", list(enumerate(CUBE_SLIPS, 1)))
def test_cube_fault(slip, message, chip):
    x = torch.randint(-9, 9, (20 + 19, 21)).float()
    with pytest.raises(SimulatorError, match=f"cube core 0, {message}"):
        run("product", x.flatten(), slip, size=20 * 19, chip=chip)
    product, _ = run("product", x.flatten(), size=20 * 19, chip=chip)
    assert torch.equal(product.view(20, 19), 2 * x[:20] @ x[20:].T)


def test_only_an_a2_inherits_the_hf32_mode():
    x, inherited = torch.ones((20 + 19) * 21), len(CUBE_SLIPS) + 1
    assert (run("product", x, inherited, size=20 * 19, chip=CHIP_950)[0] == 2 * 21).all()
    with pytest.raises(SimulatorError, match="Mmad: an earlier kernel may have left HF32 on"):
        run("product", x, inherited, size=20 * 19)


@pytest.mark.parametrize("slip, message", list(enumerate(SIMT_SLIPS, 1)))
def test_simt_fault(slip, message):
    x = torch.arange(200.0)
    with pytest.raises(SimulatorError, match=f"vector core 0, asc_vf_call: {message}"):
        run("threads", x, slip, chip=CHIP_950)
    assert torch.equal(run("threads", x, chip=CHIP_950)[0], 2 * torch.arange(200.0))


def test_simt_threads_of_two_cores_race():
    with pytest.raises(SimulatorError, match="core 1, asc_vf_call: race between cores"):
        run("threads", torch.ones(64), cores=2, chip=CHIP_950)


def test_a_view_bounds_the_access_not_its_storage():
    with pytest.raises(SimulatorError, match=r"bytes \[32, 64\) of a tensor of 60"):
        run("read_past_tensor", torch.ones(64)[8:23], count=16)


def test_number_of_cores_is_checked():
    with pytest.raises(SimulatorError, match="the launch: the number of cores is 0"):
        run("fill", torch.ones(8), cores=0)


def test_an_output_must_be_written_in_full():
    probe = Probe(output_size=100)
    probe.add("fill", probe.outputs[0], count=99)
    with pytest.raises(SimulatorError, match=r"no kernel wrote element 99 of an output"):
        probe.run()


def test_a_torch_step_takes_only_written_data():
    def cast(count):
        probe = Probe()
        halves = probe.temporary((100,), torch.half)
        probe.add("fill", probe.writable(halves, torch.float32), count=count)
        return probe.run()[halves.buffer]

    assert (cast(100) == 1).all()
    with pytest.raises(SimulatorError, match="no kernel wrote element 99 of the input of PyTorch's copy"):
        cast(99)


def test_threads_keep_their_own_state_and_errors():
    def work(seed):
        kernel = list(FAULTS)[seed]
        x = torch.full((16 * 4096,), -float(seed))
        with pytest.raises(SimulatorError, match=FAULTS[kernel]):
            run(kernel, x, 1)
        return torch.equal(run("double_buffered", x, 3)[0], -x)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(len(FAULTS))))
