"""The table of what CANN does, and the rules that apply it to a call."""

import csv
import itertools
from pathlib import Path

import pytest
import torch

from torch_ascend_ops.ascend import cann

aten = torch.ops.aten
A2, A5 = 2201, 3510
X, Z = torch.ones(4, 4), torch.ones(4, 4, dtype=torch.complex64)
WIDE = Z.to(torch.complex128)
LARGE = torch.empty(50_001, dtype=torch.complex64)


@pytest.mark.skipif(torch.__version__ >= "2.14", reason="it has dropped operators that torch_npu 2.13 has")
def test_each_row_names_real_operators_once_for_each_chip_and_has_a_source():
    lines = Path(cann.__file__).with_suffix(".csv").read_text().splitlines()
    _, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    keys = [key for names, chips, *_ in rows for key in itertools.product(names.split(), chips.split())]
    names = {name for name, _ in keys}
    assert sorted(keys) == sorted(itertools.product(names, ["A2", "950"]))
    for name in (name.partition(".")[0] for name in names if not name.startswith(("cast_", "strided_"))):
        assert any(hasattr(aten, form) for form in (name, f"_{name}", f"{name}_", f"_{name}_")), name
    for _, _, *places, sources in rows:
        assert set(places) <= {"", cann.PARTS, *cann.PLACES}
        assert sources and all(path.endswith((".cpp", ".yaml")) for path in sources.split())


@pytest.mark.parametrize(
    "operator, args, on_a2, on_950",
    [
        (aten.add.Tensor, (Z, Z), "AI core", "AI core"),
        (aten.mul.Tensor, (Z, 2j), "AI core", "AI core"),
        (aten.mul.Tensor, (Z, X), "AI CPU", "AI core"),
        (aten.mul.Tensor, (X, 1j), "AI CPU", "AI core"),
        (aten.mul.Tensor, (Z, X.long()), "AI CPU", "AI CPU"),
        (aten.mul.Tensor, (Z, Z.mT), "AI CPU", "AI CPU"),
        (aten.mul.Tensor, (WIDE, WIDE), "AI CPU", "AI CPU"),
        (aten.add.Tensor, (X.half(), 1j), "refused", "refused"),
        (aten.abs.default, (Z,), "AI core", "AI core"),
        (aten.exp.default, (Z,), "AI CPU", "AI CPU"),
        (aten.mm.default, (Z, Z), "refused", "refused"),
        (aten.mm.default, (X.mT, X), "AI core", "AI core"),
        (aten.mm.default, (X.double(), X.double()), "refused", "refused"),
        (aten.cat.default, ([WIDE, WIDE],), "refused", "refused"),
        (aten.tril.default, (Z,), "refused", "AI core"),
        (aten.index_select.default, (Z, 0, torch.tensor([1])), "AI CPU", "AI core"),
        (aten.copy_.default, (Z, Z), "AI core", "AI core"),
        (aten.copy_.default, (LARGE, LARGE), "AI CPU", "AI core"),
        (aten.neg.default, (X.view([1] * 7 + [4, 4]),), "refused", "refused"),
        (aten.linalg_cholesky.default, (X,), "AI core", "AI core"),
        (aten.linalg_cholesky_ex.default, (X,), "host", "host"),
        (aten.linalg_solve_triangular.default, (X, X), "AI CPU", "AI CPU"),
        (aten._linalg_eigh.default, (X.half(),), "host", "host"),
        (aten.acos.default, (Z,), "unknown", "unknown"),
        (aten.acos.default, (X,), "AI core", "AI core"),
    ],
)
def test_places(operator, args, on_a2, on_950):
    assert [cann.place_of(arch, operator, args, {}) for arch in (A2, A5)] == [on_a2, on_950]


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_the_dtype_of_a_call_is_pytorchs():
    dtypes = [torch.bool, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.float64]
    dtypes += [torch.complex32, torch.complex64, torch.complex128]
    tensors = [torch.empty(shape, dtype=dtype) for dtype in dtypes for shape in ((), (1,))]
    for a, b in itertools.product(tensors, [*tensors, 1j]):
        expected = torch.result_type(a, b)
        # torch 2.14 adds a complex bfloat16, which the table's CANN does not know.
        expected = expected if expected in dtypes else torch.complex64
        assert cann.Operands(aten.add.Tensor, (a, b), {}).dtype == expected, (a, b)
