"""An operator as one record that names its parts, and its registration with PyTorch's dispatcher."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from ..._torch.compile import never_compiled
from ..._torch.dispatch import Overload, permanent_library
from ..._torch.graph_engine import convert_by_callback
from ...backends.selection import backend_of, call_context
from ...backends.steps import with_recorded_steps
from ...core.backend import Call, Kernels, Prepared, Reference, in_python, result_of
from ...core.cache import cached_by_layout
from ...core.dtypes import parts
from ...core.libraries import calls
from .folding import fold_batch, needs_folding
from .rules import Rules, register_rules

# Exported programs name these schemas: they may only gain arguments, with defaults.
library = permanent_library("ascend", "DEF")

_LARGE_OUTPUT = 1 << 28  # elements

Noise = Callable[..., torch.Tensor]  # a seeded torch.randn


class Sharding(NamedTuple):
    """The batch dimensions of an operator. It can run on each shard of its batch separately."""

    core_ranks: tuple[int, ...]  # for each operand, how many trailing dimensions are not batch
    whole_dims: Callable[..., Iterable[int]] = (
        lambda *args: ()
    )  # given the arguments, the other dimensions of the first operand that are not batch


class Samples(NamedTuple):
    """Valid calls of the public function, for the self-check, the tests and the benchmarks."""

    function: Callable[..., Any]
    bound: float  # the limit on the relative error
    ordinary: Callable[[Noise, int], tuple[torch.Tensor, ...]]  # the arguments, for a given size
    methods: Callable[[Noise], Mapping[str, tuple[Any, ...]]]  # arguments that reach each kernel, by label
    large: Callable[[Noise], tuple[Any, ...]]  # arguments that are large enough to fill a chip
    built_in: Callable[..., Any] | None = None  # PyTorch's function of the same job


@dataclass(frozen=True)
class Operator:
    schema: str
    check: Callable[..., Call]  # takes the schema's arguments, real or fake
    kernels: Kernels | Callable[..., Any]  # or one function of PyTorch's operators, for every device
    rules: Rules | None  # None for a step that only runs below autograd
    sharding: Sharding | None = None
    samples: Samples | None = None

    @property
    def name(self) -> str:
        return self.schema.partition("(")[0]

    @property
    def overload(self) -> Overload:
        packet, _, overload = self.name.partition(".")
        return getattr(getattr(torch.ops.ascend, packet), overload or "default")

    def within_limits(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call `function`, which computes this operator, on few enough dimensions for an NPU's built-ins."""
        if self.sharding is None or not needs_folding(args, self.sharding.core_ranks):
            return function(*args, **kwargs)
        fold = (self.rules and self.rules.fold) or functools.partial(fold_batch, self.sharding.core_ranks)
        return fold(function, self.check(*args, **kwargs), *args, **kwargs)


OPERATORS: dict[str, Operator] = {}


def register(operator: Operator) -> Operator:
    name, check, kernels = operator.name, operator.check, operator.kernels
    function = name.partition(".")[0]
    if not isinstance(kernels, Kernels):
        kernels = functools.partial(operator.within_limits, kernels)

    def fake(*args: Any, **kwargs: Any) -> Any:
        call = check(*args, **kwargs)
        return result_of([output.new_like(call.operands[call.placed]) for output in call.outputs])

    @never_compiled
    def prepare_call(*args: Any, **kwargs: Any) -> Prepared:
        return prepare(function, kernels, check(*args, **kwargs))

    run = cached_by_layout(function, prepare_call, call_context)
    library.define(operator.schema, tags=(torch.Tag.pt2_compliant_tag,))
    for key in ("CPU", "PrivateUse1"):
        library.impl(name, calls.make_kernel(run), key)
    library.impl(name, functools.partial(_with_conjugates_resolved, operator.overload), "Conjugate")
    torch.library.register_fake(f"ascend::{name}", fake, lib=library)
    if operator.rules is not None:
        register_rules(library, operator.overload, operator.rules, run, operator.within_limits)
    convert_by_callback(operator.overload)
    OPERATORS[name] = operator
    return operator


@never_compiled
def _with_conjugates_resolved(operator: Overload, *args: Any, **kwargs: Any) -> Any:
    """Resolve lazy conjugates on the real view. PyTorch's own copy would leave an NPU's AI cores."""
    resolved = (
        torch.view_as_complex(parts(x)) if isinstance(x, torch.Tensor) and x.is_conj() else x for x in args
    )
    return operator(*resolved, **kwargs)


def prepare(name: str, kernels: Kernels | Callable[..., Any], call: Call) -> Prepared:
    for operand in call.operands:
        if isinstance(operand, torch.Tensor) and not operand.numel():
            return _zeros(call)
    if not isinstance(kernels, Kernels):
        return in_python(with_recorded_steps(kernels))
    placed = call.operands[call.placed]
    for output in call.outputs:
        if math.prod(output.shape) > _LARGE_OUTPUT:
            # If there is no room, fail before making a plan that grows with the output.
            output.new_like(placed)
    backend = backend_of(placed)
    if backend.is_ascend and kernels.ascend is None:
        return in_python(with_recorded_steps(Reference().prepare(name, kernels, call)))
    return backend.prepare(name, kernels, call)


def _zeros(call: Call) -> Prepared:
    """Return a prepared call that gives zeros, for an empty input."""
    outputs, placed = call.outputs, call.placed

    def run(*args: Any, **_: object) -> Any:
        results = [output.new_like(args[placed]) for output in outputs]
        for result in filter(torch.Tensor.numel, results):
            flat = result.as_strided((result.numel(),), (1,))  # an NPU limits the number of dimensions
            (torch.view_as_real(flat) if flat.is_complex() else flat).zero_()
        return result_of(results)

    return in_python(with_recorded_steps(run))
