"""A profile holds the PyTorch operators that the package runs around its kernels, and no others."""

import pytest
import torch

import torch_ascend_ops as ours

WINDOW = torch.hann_window(16)


def steps(profile):
    return [
        (each.kernel, each.bytes_read, each.bytes_written)
        for each in profile.launches
        if each.unit == "torch"
    ]


def names(profile):
    return [name for name, *_ in steps(profile)]


def test_the_padding_of_stft_is_charged():
    signal = torch.randn(2, 100)
    padded = torch.nn.functional.pad(signal, (8, 8), "reflect")
    with ours.simulate() as whole:
        ours.stft(signal, 16, window=WINDOW, return_complex=True)
    with ours.simulate() as bare:
        ours.stft(padded, 16, window=WINDOW, center=False, return_complex=True)
    margin = ("torch.flip", 2 * 8 * 4, 2 * 8 * 4)
    assert steps(whole) == [margin, margin, ("torch.cat", padded.nbytes, padded.nbytes), *steps(bare)]
    assert whole.modelled_seconds > bare.modelled_seconds + 3 * whole.soc.launch_seconds(40)


def test_the_overlap_add_and_the_division_of_istft_are_charged():
    spectrum = torch.randn(2, 9, 20, dtype=torch.complex64)
    with ours.simulate() as outer, ours.simulate() as inner:
        signal = ours.istft(spectrum, 16, 8, window=WINDOW)
    overlap_add = ["torch.zero", "torch.addcmul", "torch.addcmul"]
    assert [name for name in names(inner) if name != "torch.copy"] == [
        *overlap_add,
        *overlap_add,
        "torch.div",
    ]
    assert steps(inner)[-1] == ("torch.div", signal.nbytes + signal[0].nbytes, signal.nbytes)
    assert outer.launches == inner.launches


def test_the_steps_of_a_composed_operator_are_charged():
    a, b = torch.randn(40, 3), torch.randn(40, 1)
    with ours.simulate() as profile:
        ours.lstsq(a, b, ridge=0.5)
    assert "torch.cat" in names(profile)


def test_the_steps_of_a_derivative_are_charged():
    a = torch.randn(40, 3, requires_grad=True)
    with ours.simulate():
        q, _ = ours.tsqr(a)
    with ours.simulate() as profile:
        q.backward(torch.ones_like(q))
    assert {"torch.mm", "torch.bmm"} & set(names(profile))


def test_the_steps_of_a_call_that_a_block_takes_are_charged():
    a = torch.randn(400, 3)
    with ours.simulate() as by_name:
        ours.tsqr(a)
    with ours.simulate() as in_block, ours.accelerate():
        torch.linalg.qr(a)
    assert len(steps(in_block)) > len(steps(by_name))
    assert [each for each in in_block.launches if each.unit != "torch"][:-1] == by_name.launches


def test_a_copy_is_charged_once():
    a, b = torch.randn(40, 3).half(), torch.randn(40, 1).half()
    with ours.simulate() as alone:
        torch.ops.ascend._joint_r(a, b)
    with ours.simulate() as composed:
        ours.lstsq(a, b)
    assert steps(alone) and composed.launches[: len(alone.launches)] == alone.launches


def test_the_users_own_operators_and_other_back_ends_are_free():
    with ours.simulate() as profile:
        with pytest.raises(ValueError, match="cover every sample"):
            ours.istft(torch.ones(9, 4, dtype=torch.complex64), 16, window=0 * WINDOW)
        count = len(profile.launches)
        signal = torch.randn(100).flip(0)
        with ours.use_backend("native"):
            ours.stft(signal, 16, window=WINDOW, return_complex=True)
    assert len(profile.launches) == count
