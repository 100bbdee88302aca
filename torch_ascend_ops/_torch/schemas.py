"""Reads the schemas of PyTorch's operators."""

import functools
from typing import Any

import torch

from .dispatch import Overload
from .names import PrivateNames

_private = PrivateNames("accelerate() and audit()", schema="torch:ops.aten.add.Tensor._schema")


def base_name(operator: Overload) -> str:
    """Return the name that an operator shares with its overloads and its in-place form."""
    return str(operator.overloadpacket.__name__.strip("_"))


@functools.cache
def _arguments(operator: Overload) -> tuple[Any, ...]:
    _private.check()
    return tuple(operator._schema.arguments)


def by_name(operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments that a call gives, by name and in the schema's order."""
    return {
        argument.name: value for argument, value in zip(_arguments(operator), args, strict=False)
    } | kwargs


@functools.cache
def output_names(operator: Overload) -> frozenset[str]:
    """Return the names of the `out=` arguments."""
    return frozenset(argument.name for argument in _arguments(operator) if argument.is_out)


def has_wrapped_number(operator: Overload, args: tuple[Any, ...]) -> bool:
    """Return whether a number stands for a tensor. Such a call cannot be given straight to a kernel."""
    pairs = zip(_arguments(operator), args, strict=False)
    return any(
        isinstance(x, int | float | complex) and str(argument.type) == "Tensor" for argument, x in pairs
    )


def _inputs(operator: Overload) -> list[str]:
    return [str(argument.type) for argument in _arguments(operator) if not argument.is_out]


def other_forms(operator: Overload) -> tuple[Overload | None, Overload | None]:
    """Return the in-place and the `out=` overloads that have the inputs of `operator`, where they exist."""

    def find(name: str, outputs: int) -> Overload | None:
        packet = getattr(torch.ops.aten, name, None)
        overloads = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
        alike = (each for each in overloads if _inputs(each) == _inputs(operator))
        return next((each for each in alike if len(output_names(each)) == outputs), None)

    name = operator.overloadpacket.__name__
    return find(f"{name}_", 0), find(name, 1)
