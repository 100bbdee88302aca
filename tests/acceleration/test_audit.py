"""audit(): what it lists, how it prints, and that it changes nothing. tests/npu has its truthfulness."""

import inspect
import threading

import pytest
import torch

import torch_ascend_ops as ours
from torch_ascend_ops.acceleration import groups, outlook
from torch_ascend_ops.ops.common.route import Declined, Route

OURS = "torch_ascend_ops"


def rows_of(program, *chip):
    with ours.audit(*chip) as found:
        program()
    return {row.operator: (row.without, row.within) for row in found.rows}


def test_rows_problems_and_the_printed_table():
    a, z = torch.eye(3), torch.ones(3, 3, dtype=torch.complex64)
    with ours.audit() as found:
        line = inspect.currentframe().f_lineno
        z.exp(), z.exp(), z + z
        torch.linalg.det(a)
        z.exp()
    assert [row[:5] for row in found.rows] == [
        ("exp", torch.complex64, 3, "AI CPU", OURS),
        ("add", torch.complex64, 1, "AI core", "AI core"),
        ("linalg_det", torch.float32, 1, "host", "host"),
    ]
    assert found.problems == found.rows[2:]
    title, _, problem, first, _, note = str(found).splitlines()
    assert title.startswith("Ascend910B3: 1 problem")
    assert problem.split() == ["linalg_det", "float32", "1", "host", "host", f"{__file__}:{line + 2}"]
    assert first.endswith(f"{__file__}:{line + 1}")
    assert "CANN 9.1.0 and torch_npu 2.13.0" in note and "read" in note and "not run" in note


def test_an_ordinary_model_has_no_rows():
    model = torch.nn.Sequential(torch.nn.Conv1d(2, 4, 3), torch.nn.LayerNorm(6), torch.nn.Linear(6, 2))
    optimiser = torch.optim.AdamW(model.parameters())
    with ours.audit() as found:
        model(torch.randn(3, 2, 8)).softmax(-1).norm().backward()
        optimiser.step()
    assert not found.rows and "no problems" in str(found)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_the_parts_of_a_composite_operator_are_found(mode):
    x = torch.eye(4)
    with mode():
        assert rows_of(x.det).keys() == {"linalg_det"}
        assert rows_of(lambda: torch.fft.rfft(x.true_divide(2))).keys() == {"fft_r2c"}
        assert rows_of(x.pinverse) == {"linalg_pinv": ("AI CPU", "torch_ascend_ops")}
        assert "linalg_svd" in rows_of(lambda: torch.linalg.cond(x))


def test_the_chip_counts():
    z = torch.ones(3, 3, dtype=torch.complex64)
    assert rows_of(z.tril) == {"tril": ("refused", OURS)}
    assert rows_of(z.tril, "Ascend950PR_9579") == {"tril": ("AI core", "AI core")}


def test_an_unknown_chip_is_an_error_that_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"audit: soc must be one of Ascend910B1, .*Ascend950.*; got 'A100'"):
        ours.audit("A100")


def test_an_operator_that_the_table_lacks_is_unknown_and_a_problem():
    z = torch.ones(3, dtype=torch.complex64)
    with ours.audit() as found:
        z.acos()
    assert [(row.operator, row.within) for row in found.problems] == [("acos", "unknown")]


def test_our_limits_of_dtype_and_size_count():
    x, long = torch.ones(8, 2), torch.empty(0, 2**24)
    double = x.double()
    assert rows_of(lambda: torch.linalg.qr(x)) == {"linalg_qr": ("AI CPU", OURS)}
    assert rows_of(lambda: torch.linalg.qr(double)) == {"linalg_qr": ("AI CPU", "AI CPU")}
    assert rows_of(lambda: ours.rfft(x)) == {"rfft": (OURS, OURS)}
    assert (
        rows_of(lambda: ours.rfft(double)) == rows_of(lambda: ours.rfft(long)) == {"rfft": ("refused",) * 2}
    )


def test_a_backward_pass_counts_and_results_do_not_change():
    def step():
        torch.manual_seed(0)
        x = torch.randn(3, 16, requires_grad=True)
        z = torch.stft(x, 8, window=torch.ones(8), return_complex=True)
        loss = (z.conj()[:, 1:] * 2j).mean().abs() + torch.linalg.cholesky(x @ x.T).sum()
        return loss, *torch.autograd.grad(loss, x)

    expected = step()
    with ours.audit() as found:
        got = step()
    assert all(map(torch.equal, got, expected))
    assert [row.operator for row in found.problems] == ["linalg_solve_triangular"]  # cholesky's derivative


def test_it_learns_a_new_group_from_its_routes(monkeypatch):
    def prepare(a):
        if len(a) > 2:
            raise Declined("too large")

    routes = [Route(torch.ops.aten._linalg_det.default, "det", prepare)]
    monkeypatch.setitem(groups.GROUPS, "det", (lambda: routes,))
    monkeypatch.setattr(outlook, "_routes", outlook._routes.__wrapped__)
    assert rows_of(torch.eye(2).det) == {"linalg_det": ("host", OURS)}
    assert rows_of(torch.eye(3).det) == {"linalg_det": ("host", "host")}


def test_a_call_that_raises_and_other_threads_are_not_counted():
    with ours.audit() as found:
        with pytest.raises(torch.linalg.LinAlgError):
            torch.linalg.cholesky(-torch.eye(2))
        thread = threading.Thread(target=torch.eye(2).det)
        thread.start()
        thread.join()
        torch.linalg.cholesky(torch.eye(2))
    torch.eye(2).det()
    assert [row[:4] for row in found.rows] == [("linalg_cholesky", torch.float32, 1, "AI core")]


@pytest.mark.parametrize("block", [ours.accelerate, ours.simulate, ours.audit])
def test_other_blocks_do_not_change_the_answer(block):
    x = torch.randn(4, 8)

    def program():
        return torch.fft.rfft(x).exp().sum()

    expected = rows_of(program)
    with block():
        assert rows_of(program) == expected
    assert rows_of(block()(program)) == expected
