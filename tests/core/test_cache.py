"""A remembered call gives what a first call gives, and the memory of calls is bounded."""

import contextlib
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from tests.conftest import CHIPS
from tests.samples import OPERATORS, on_one_tensor, sample
from torch_ascend_ops.core import cache
from torch_ascend_ops.ops.common import operator as operators

VALUES = 9 * torch.randn(400, 2, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
# Operators without an entry of their own get no options.
CALLS = {name: lambda x, *_, name=name: on_one_tensor(name)(x) for name in OPERATORS} | {
    "tsqr": lambda x, number, flag: ops.tsqr(x, mode="r" if flag else "reduced"),
    "rfft": lambda x, number, flag: ops.rfft(x, dim=int(flag)),
    "irfft": lambda x, number, flag: ops.irfft(x, norm="ortho" if flag else None),
    "ssbmv": lambda x, number, flag: ops.ssbmv(x, x[0], alpha=number, upper=flag),
    "floor_mod": lambda x, number, flag: ops.floor_mod(*((number, x) if flag else (x, number))),
    "complex": lambda x, number, flag: ops.complex(x, x[0] if flag else x),
    "%": lambda x, number, flag: ops.accelerate()(torch.remainder)(x, x[0] if flag else number),
    "torch.fft": lambda x, number, flag: ops.accelerate()(torch.fft.irfft)(x, dim=int(flag)),
}
# The first of each is the most ordinary.
TRAITS = {
    "shape": [(6, 4), (4, 6), (6, 1), (6, 0), (1, 6, 4)],
    "strides": [(4, 1), (5, 1), (1, 6), (8, 2), (0, 1)],
    "offset": [0, 1, 8],
    "dtype": [torch.float32, torch.float64, torch.float16, torch.int32, torch.int8, torch.complex64],
    "lazy": [lambda x: x, torch.conj, torch._neg_view],
    "number": [1, 1.0, True, 3, -3, 0, 0.0, -0.0, 300, 2.5],
    "flag": [False, True],
    "default_dtype": [torch.float32, torch.float64],
    "backend": ["native", "reference", *CHIPS],
}


def outcome(call, shape, strides, offset, dtype, lazy, number, flag, default_dtype, backend):
    values = torch.view_as_complex(VALUES) if dtype.is_complex else VALUES[:, 0]
    x = lazy(values.to(dtype).contiguous().as_strided(shape, (0, *strides)[-len(shape) :], offset))
    with contextlib.ExitStack() as stack:
        profile = stack.enter_context(ops.simulate(backend) if backend in CHIPS else ops.use_backend(backend))
        stack.callback(torch.set_default_dtype, torch.float32)
        torch.set_default_dtype(default_dtype)
        try:
            results = tree_leaves(call(x, number, flag))
        except (TypeError, ValueError, ZeroDivisionError, RuntimeError) as error:
            return repr(error)
    return [(r.dtype, r.shape, r.stride(), repr(r.tolist())) for r in results], str(profile)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=8)
@given(data=st.data())
def test_calls_that_differ_in_one_thing_are_told_apart(name, data):
    base = {key: data.draw(st.just(values[0]) | st.sampled_from(values)) for key, values in TRAITS.items()}
    variants = [base | {key: value} for key, values in TRAITS.items() for value in values]
    cold = []
    for variant in variants:
        cache.forget_all()
        cold.append(outcome(CALLS[name], **variant))
    for index in 2 * data.draw(st.permutations(range(len(variants)))):
        assert outcome(CALLS[name], **variants[index]) == cold[index], variants[index]


@pytest.mark.parametrize("name", OPERATORS)
def test_a_call_is_prepared_once_and_keeps_no_tensor(backend, replace_planner, name):
    samples = [sample(name, seed=seed) for seed in range(2)]
    prepare, calls = operators.prepare, []
    replace_planner(operators, "prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    replace_planner(cache, "_check_storage", lambda name, *_: pytest.fail(f"a step of {name} has no key"))
    references, counts = [], []
    while samples:
        given = samples.pop()
        result = given.operator(*given.arguments)
        given.check(result)
        references += map(weakref.ref, tree_leaves((given.arguments, result)))
        counts.append(len(calls))
    del given, result
    if any(reference() is not None for reference in references):
        gc.collect()
    assert counts[0] == counts[1] > 0
    assert not any(reference() is not None for reference in references)


def test_dtypes_layouts_and_complex_numbers_have_keys_of_their_own():
    values = [torch.float32, torch.float64, torch.strided, torch.sparse_coo, torch.preserve_format]
    values += [torch.contiguous_format, None, 0, 0.0, 0j, complex(0, -0.0), 1j, 1 + 0j, (0.0, 1.0)]
    first, second = ([cache.calls.key_of((value,), {}) for value in values] for _ in range(2))
    assert first == second and len(set(first) - {None}) == len(values)


def test_a_warm_call_still_sees_a_storage_that_has_shrunk(backend):
    x = backend.place(torch.ones(64))
    ops.rfft(x)
    x.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="storage"):
        ops.rfft(x)


def test_threads_share_a_full_cache(monkeypatch):
    def work(thread):
        x = torch.arange(500)
        return all(
            ops.floor_mod(x, b).tolist() == [a % b for a in range(500)] for b in range(1 + thread, 300)
        )

    cache.forget_all()
    monkeypatch.setattr(cache, "CAPACITY", 5)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))
    assert 0 < len(cache._cache) <= 5
