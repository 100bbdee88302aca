"""Bad input gets the same clear error from real and fake kernels, and changes nothing."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map_only

import torch_ascend_ops as ops
from tests.samples import OPERATORS, sample


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype)


def huge(*shape):
    return ones(1).expand(shape)


# operator, arguments, keyword arguments, error, what the message says after the operator's name
BAD = [
    ("tsqr", [ones(4, 2, dtype=torch.int32)], {}, TypeError, "a must be .* got torch.int32"),
    ("tsqr", [ones(4, 2, dtype=torch.cfloat)], {}, TypeError, "a must be .* got torch.complex64"),
    ("tsqr", [ones(4)], {}, ValueError, r"a must have at least 2 .* \(4,\)"),
    ("tsqr", [ones()], {}, ValueError, r"a must have at least 2 .* \(\)"),
    ("tsqr", [ones(4, 2)], {"mode": "complete"}, ValueError, "mode .* got 'complete'"),
    ("tsqr", [ones(0, 2)], {"mode": "R"}, ValueError, "mode .* got 'R'"),
    ("tsqr", [ones(4, 2)], {"block_size": 0}, ValueError, "block_size .* got 0"),
    ("lstsq", [ones(4, 2), ones(4, 1, dtype=torch.int32)], {}, TypeError, "b must be .* got torch.int32"),
    ("lstsq", [ones(4, 2), ones(4)], {}, ValueError, r"b must have at least 2 .* \(4,\)"),
    ("lstsq", [ones(4, 2), ones(3, 1)], {}, ValueError, r"b must have shape \[..., 4, K\]"),
    ("lstsq", [ones(2, 4, 2), ones(3, 4, 1)], {}, ValueError, "the batches of a and b must broadcast"),
    ("lstsq", [ones(2, 4), ones(2, 1)], {}, ValueError, "ridge must be positive .* got 2 x 4"),
    ("lstsq", [ones(4, 2), ones(4, 1)], {"ridge": -1.0}, ValueError, "ridge .* got -1"),
    ("lstsq", [ones(4, 2), ones(4, 1)], {"ridge": torch.nan}, ValueError, "ridge .* got nan"),
    ("svd", [ones(4, 2, dtype=torch.cfloat)], {}, TypeError, "a must be .* got torch.complex64"),
    ("svd", [ones(4)], {}, ValueError, r"a must have at least 2 .* \(4,\)"),
    ("eigh", [ones(2, 2, dtype=torch.int32)], {}, TypeError, "a must be .* got torch.int32"),
    ("eigh", [ones(2, 3)], {}, ValueError, r"a must be square; got shape \(2, 3\)"),
    ("solveh_banded", [ones(0, 3), ones(3)], {}, ValueError, r"a must have shape .* got \(0, 3\)"),
    ("solveh_banded", [ones(2, 3), ones(3, 1)], {}, ValueError, r"b must have shape \[..., 3\]"),
    ("solveh_banded", [ones(2, 3), ones(3, dtype=torch.int8)], {}, TypeError, "b must be .* got torch.int8"),
    ("rfft", [ones(4, dtype=torch.cfloat)], {}, TypeError, "x must be .* got torch.complex64"),
    ("rfft", [ones(4)], {"n": 0}, ValueError, "n must be at least 1; got 0"),
    ("rfft", [ones(4)], {"n": -1}, ValueError, "n must be at least 1; got -1"),
    ("rfft", [ones(3, 0)], {}, ValueError, "n must be at least 1; got 0"),
    ("rfft", [ones(4)], {"dim": 1}, IndexError, "dim 1 is out of range"),
    ("rfft", [ones(4)], {"dim": -2}, IndexError, "dim -2 is out of range"),
    ("rfft", [ones()], {}, IndexError, "dim -1 is out of range"),
    ("rfft", [ones(4)], {"norm": "unit"}, ValueError, "norm .* got 'unit'"),
    ("irfft", [ones(1, dtype=torch.cfloat)], {}, ValueError, "n must be at least 1; got 0"),
    ("irfft", [ones(4, dtype=torch.cfloat)], {"dim": 2}, IndexError, "dim 2 is out of range"),
    ("irfft", [ones(4, dtype=torch.cfloat)], {"norm": ""}, ValueError, "norm .* got ''"),
    ("ssbmv", [ones(2, 3, dtype=torch.int64), ones(3)], {}, TypeError, "a must be .* got torch.int64"),
    ("ssbmv", [ones(2, 3), ones(3, dtype=torch.cfloat)], {}, TypeError, "x must be .* got torch.complex64"),
    ("ssbmv", [ones(2, 3), ones(3), ones(3, dtype=torch.bool)], {}, TypeError, "y must be .* got torch.bool"),
    ("ssbmv", [ones(3), ones(3)], {}, ValueError, r"a must have shape .* got \(3,\)"),
    ("ssbmv", [ones(0, 3), ones(3)], {}, ValueError, r"a must have shape .* got \(0, 3\)"),
    ("ssbmv", [ones(2, 3), ones(1)], {}, ValueError, r"x must have shape \[..., 3\] .* got \(1,\)"),
    ("ssbmv", [ones(2, 3), ones()], {}, ValueError, r"x must have shape .* got \(\)"),
    ("ssbmv", [ones(2, 3), ones(3), ones(4)], {"beta": 0.0}, ValueError, r"y must have shape .* got \(4,\)"),
    ("ssbmv", [ones(2, 2, 3), ones(5, 3)], {}, ValueError, r".* must broadcast; got \(2,\) and \(5,\)"),
    ("floor_mod", [ones(2, dtype=torch.cfloat), ones(2)], {}, TypeError, "a must be .* got torch.complex64"),
    ("floor_mod", [ones(2), ones(2, dtype=torch.uint32)], {}, TypeError, "b must be .* got torch.uint32"),
    ("floor_mod", [ones(2, dtype=torch.bool)] * 2, {}, TypeError, "a and b .* got torch.bool"),
    ("floor_mod", [ones(2), 1j], {}, TypeError, "b must be real; got 1j"),
    ("floor_mod", [ones(2), None], {}, TypeError, "b must be a tensor or a number; got NoneType"),
    ("floor_mod", [1, 2], {}, TypeError, "a or b must be a tensor"),
    ("floor_mod", [ones(2), ones(3)], {}, ValueError, r"a and b must broadcast; got \(2,\) and \(3,\)"),
    ("floor_mod", [ones(2, dtype=torch.int32), 0], {}, ZeroDivisionError, "b must not be 0"),
    ("floor_mod", [ones(0, dtype=torch.int32), 0], {}, ZeroDivisionError, "b must not be 0"),
    ("floor_mod", [ones(2, dtype=torch.int8), 128], {}, ValueError, "b must fit .*int8; got 128"),
    ("floor_mod", [-1, ones(2, dtype=torch.uint8)], {}, ValueError, "a must fit .*uint8; got -1"),
    ("floor_mod", [ones(2, dtype=torch.int64), 2**63], {}, ValueError, f"b must fit .*int64; got {2**63}"),
    ("floor_mod", [ones(2, dtype=torch.int64), -(2**70)], {}, ValueError, "b must fit .*int64; got -118"),
    ("complex", [ones(2, dtype=torch.int32), ones(2)], {}, TypeError, "real must be .* got torch.int32"),
    ("complex", [ones(2), ones(2, dtype=torch.cfloat)], {}, TypeError, "imag must be .* got torch.complex64"),
    ("complex", [ones(2, 3), ones(2)], {}, ValueError, r".* must broadcast; got \(2, 3\) and \(2,\)"),
]

# The sizes past a limit would take terabytes, so these also show that nothing is allocated first.
BAD_ON_ASCEND = [
    ("tsqr", [ones(4, 2, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("rfft", [ones(4, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("irfft", [ones(4, dtype=torch.cdouble)], {}, TypeError, "Ascend has no float64"),
    ("ssbmv", [ones(2, 3), ones(3, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("floor_mod", [ones(2), ones(2, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("floor_mod", [ones(2, dtype=torch.double), 3], {}, TypeError, "Ascend has no float64"),
    ("complex", [ones(2), ones(2, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("tsqr", [huge(2**32, 4097)], {}, ValueError, ".* at most 4096 columns; got 4294967296 x 4097"),
    ("tsqr", [huge(4097, 2**32)], {}, ValueError, ".* at most 4096 columns; got 4097 x 4294967296"),
    ("lstsq", [huge(2**20, 4097), huge(2**20, 1)], {}, ValueError, ".* at most 4096 columns; got 4097"),
    ("svd", [ones(4, 2, dtype=torch.double)], {}, TypeError, "Ascend has no float64"),
    ("svd", [huge(1025, 2**28)], {}, ValueError, ".* at most 1024; got 1025 x"),
    ("eigh", [huge(2**18, 1025, 1025)], {}, ValueError, ".* at most 1024; got 1025 x 1025"),
    ("rfft", [huge(2**22, 2**22 + 1)], {}, ValueError, ".* at most 4194304; got 4194305"),
    ("irfft", [huge(2**22, 4)], {"n": 2**22 + 1}, ValueError, ".* at most 4194304; got 4194305"),
]


def table(cases):
    names = [f"{case[0]}-{index}" for index, case in enumerate(cases)]
    return pytest.mark.parametrize("name, args, kwargs, error, message", cases, ids=names)


def check_refused(backend, name, args, kwargs, error, message):
    args = tree_map_only(torch.Tensor, backend.place, args)
    with pytest.raises(error, match=f"^{name}: {message}") as real:
        getattr(ops, name)(*args, **kwargs)
    with FakeTensorMode() as mode, pytest.raises(error) as fake:
        getattr(ops, name)(*tree_map_only(torch.Tensor, mode.from_tensor, args), **kwargs)
    assert str(fake.value) == str(real.value)
    good = sample(name, size=8)
    good.check(backend.run(good.operator, *good.arguments))
    return [leaf for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)]


@table(BAD)
def test_bad_input_is_refused(backend, name, args, kwargs, error, message):
    for tensor in check_refused(backend, name, args, kwargs, error, message):
        assert (tensor.cpu().numpy() == 1).all()


@table(BAD_ON_ASCEND)
def test_what_ascend_cannot_do_is_refused(ascend_backend, name, args, kwargs, error, message):
    check_refused(ascend_backend, name, args, kwargs, error, message)


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("kept_bytes", [0, 8])
def test_a_tensor_that_outgrew_its_storage_is_refused(backend, name, kept_bytes):
    call = sample(name, size=8)
    for position in range(len(call.arguments)):
        arguments = [backend.place(tensor.clone()) for tensor in call.arguments]
        arguments[position].untyped_storage().resize_(kept_bytes)
        with pytest.raises(ValueError, match=f"^{name}: a tensor's storage must hold"):
            call.operator(*arguments)


def test_r_of_an_absurd_expansion_is_refused(backend):
    with pytest.raises(ValueError, match=f"at most {2**40} elements; got {2**62}"):
        ops.tsqr(backend.place(ones(1)).expand(2**62, 1), mode="r")


@pytest.mark.parametrize(
    "call",
    [
        lambda array: ops.stft(array, 4, return_complex=True),
        lambda array: ops.stft(ones(8), 8, window=array, return_complex=True),
        lambda array: ops.istft(array, 4),
        lambda array: ops.blas.ssbmv("U", 2, 0, 1.0, array, 1, ones(2), 1, 0.0, ones(2), 1),
    ],
)
def test_an_array_is_told_to_be_a_tensor(call):
    with pytest.raises(TypeError, match="must be a tensor; got ndarray"):
        call(ones(8).numpy())
