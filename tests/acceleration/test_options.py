"""skip= and match_signs=."""

import math

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import torch_ascend_ops as ours
from tests.models.cases import assert_near, qr
from tests.processes import in_own_process

from .differential import steps, taken

FUNCTIONS = {
    "qr": {"torch.linalg.qr"},
    "lstsq": {"torch.linalg.lstsq"},
    "svd": {"torch.linalg.svdvals"},
    "eigh": {"torch.linalg.eigvalsh"},
    "fft": {"torch.fft.rfft", "torch.stft", "torch.istft"},
    "remainder": {"torch.remainder"},
    "complex": {"torch.complex"},
}
EVERYTHING = set().union(*FUNCTIONS.values())


def call_everything():
    x, window = torch.randn(30, 3), torch.ones(4)
    torch.linalg.qr(x), torch.linalg.lstsq(x, x), torch.fft.rfft(x), x % 3, torch.complex(x, x)
    torch.linalg.svdvals(x), torch.linalg.eigvalsh(x[:3])
    torch.istft(torch.stft(x[:, 0], 4, window=window, return_complex=True), 4, window=window)


@pytest.mark.parametrize("group", FUNCTIONS)
def test_a_skipped_group_stays_with_pytorch(group):
    for skip in ([group], group):
        with ours.accelerate(skip=skip) as calls:
            call_everything()
        assert set(taken(calls)) == EVERYTHING - FUNCTIONS[group]


def test_the_innermost_options_apply():
    everywhere = ours.enable(skip=FUNCTIONS)
    try:
        call_everything()
        assert not taken(everywhere)
        with ours.accelerate(skip=["qr"]), ours.accelerate(skip=["fft"]) as inner:
            call_everything()
        assert set(taken(inner)) == set(taken(everywhere)) == EVERYTHING - FUNCTIONS["fft"]
        assert ours.enable() is everywhere
        call_everything()
        assert set(taken(everywhere)) == EVERYTHING
    finally:
        ours.disable()


@pytest.mark.parametrize("function", [ours.accelerate, ours.enable])
def test_bad_options_are_refused_and_change_nothing(function):
    with pytest.raises(ValueError, match="qr, lstsq, svd, eigh, fft, remainder, complex; got 'stft'"):
        function(skip=["qr", "stft"])
    with pytest.raises(TypeError, match="match_signs must be True or False"):
        function(match_signs="no")
    assert (torch.full((64,), 2.0**127) % (3 / 1024))[0] != 2**-9


def look_at_the_hooks():
    def hooked():
        names = "aten::linalg_qr", "aten::remainder.Tensor"
        return [torch._C._dispatch_has_kernel_for_dispatch_key(name, "BackendSelect") for name in names]

    assert hooked() == [False, False]
    for skip, expected in [(["qr"], [False, True]), (["remainder"], [True, True])]:
        with ours.accelerate(skip=skip):
            pass
        assert hooked() == expected


def test_a_group_is_installed_when_a_block_first_needs_it():
    in_own_process(look_at_the_hooks)


def test_a_skipped_remainder_stays_in_inductors_loop():
    from torch_ascend_ops.acceleration.remainder_pass import choose_pass

    with ours.accelerate():
        assert choose_pass() is not None
        with ours.accelerate(skip=["remainder"]):
            assert choose_pass() is None


@pytest.mark.parametrize("shape", [(3, 2), (2, 300, 9), (4, 7)])
def test_our_own_signs_keep_pytorchs_strides_and_gradients(backend, shape):
    def program(function, a):
        factors = function(a.requires_grad_())
        return *factors, *torch.autograd.grad(sum(factor.sin().sum() for factor in factors), a)

    a = torch.randn(shape) + 3 * torch.eye(*shape[-2:])
    plain = torch.linalg.qr(a)
    with ours.accelerate(match_signs=False):
        got = backend.run(program, torch.linalg.qr, a.clone())
        factors = torch.linalg.qr(backend.place(a))
        with ours.accelerate():
            assert_near(backend.run(torch.linalg.qr, a), plain)
    assert_near(got, program(qr, a.double()), 1e-4)
    assert [*map(steps, factors)] == [*map(steps, plain)]


def test_our_own_signs_do_not_spread_a_nan(backend):
    a = torch.randn(100, 8)
    a[3, -1] = math.nan
    with ours.accelerate(match_signs=False):
        assert backend.run(torch.linalg.qr, a).Q.isfinite().all(0).tolist() == [True] * 7 + [False]


def test_a_checkpoint_gets_the_signs_that_it_will_get_after_the_block():
    a, weights = torch.randn(300, 6, requires_grad=True), torch.randn(300, 6)
    with ours.accelerate(match_signs=False):
        q = checkpoint(lambda a: torch.linalg.qr(a).Q * 1, a, use_reentrant=False)
    assert_near(*[torch.autograd.grad(each, a, weights) for each in (q, torch.linalg.qr(a).Q)])
