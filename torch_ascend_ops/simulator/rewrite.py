"""Turns preprocessed AscendC into C++, line for line: launches, qualifiers and `__ubuf__` arrays."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple


class BuildError(Exception):
    """The program cannot be built. The message is for its author."""


class Cores(NamedTuple):
    """Of one block. With none, the kernel is a SIMT function as a whole."""

    cubes: int
    vectors: int


_QUALIFIER = r"\b(?:__global__|__vector__|__cube__|__aicore__|__mix__\s*\([^)]*\))"
# Line markers and literals come first, so that nothing inside them is taken for code.
_NOT_CODE = re.compile(
    r"""^#.*|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\d)'(?:\\.|[^'\\\n])+'""", re.MULTILINE
)
_KERNEL = re.compile(r"__global__[^;{]*?\bvoid\b[^;{(]*?(\w+)\s*\(")
_TASK_TYPE = re.compile(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*KERNEL_TYPE_(\w+)\s*\)")
_ARRAY = re.compile(
    r"(?<=[;{}])\s*((extern\s+|static\s+)?__ubuf__\s+([\w:<> ]+?)\s+(\w+)\s*((?:\[[^\]]*\]\s*)+));"
)
_NAME_BEFORE = re.compile(r"(?:\w*::)*(\w+)\s*$")
_TASK_TYPES = {
    "AIV_ONLY": Cores(0, 1),
    "MIX_AIV_1_0": Cores(0, 1),
    "AIC_ONLY": Cores(1, 0),
    "MIX_AIC_1_0": Cores(1, 0),
    "MIX_AIC_1_1": Cores(1, 1),
    "MIX_AIC_1_2": Cores(1, 2),
}


def _code_of(text: str) -> str:
    """With all else blanked, so that positions are the same."""
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def kernels_of(text: str) -> dict[str, Cores]:
    code, kernels = _code_of(text), {}
    for found in _KERNEL.finditer(code):
        head = code[max(code.rfind(end, 0, found.start()) for end in ";}{") + 1 : found.end()]
        rest = code[found.end() :].partition("__global__")[0]
        if ratio := re.search(r"__mix__\s*\(\s*(\d)\s*,\s*(\d)", head):
            cores = Cores(int(ratio[1]), int(ratio[2]))
        elif "__cube__" in head or "__vector__" in head:
            cores = Cores("__cube__" in head, "__vector__" in head)
        elif (named := _TASK_TYPE.search(rest)) and named[1] in _TASK_TYPES:
            cores = _TASK_TYPES[named[1]]
        elif "__aicore__" in head:
            # CANN goes by the instructions that the kernel uses.
            multiplies = re.search(r"(?<!void )\bMmad\s*[(<]", code)
            cores = Cores(1, 0) if multiplies else Cores(0, 1)
        else:
            cores = Cores(0, 0)
        kernels[found[1]] = cores
    return kernels


def _callee(code: str, end: int) -> tuple[int, str]:
    """Where the kernel's name and template arguments before `end` start, and the name."""
    end = len(code[:end].rstrip())
    if code[end - 1] == ">":
        angles = brackets = 0
        while end := end - 1:
            brackets += (code[end] == ")") - (code[end] == "(")
            angles += 0 if brackets else (code[end] == ">") - (code[end] == "<")
            if angles == 0:
                break
    found = _NAME_BEFORE.search(code, max(end - 400, 0), end)
    if not found:
        raise BuildError("a launch with <<<>>> must name its kernel")
    return found.start(), found[1]


def _launches(text: str, code: str, kernels: dict[str, Cores]) -> Iterable[tuple[int, int, str]]:
    for found in re.finditer(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()", code):
        start, name = _callee(code, found.start())
        if name not in kernels:
            raise BuildError(f"{name} is launched with <<<>>>, but no __global__ function has that name")
        cubes, vectors = kernels[name]
        callee = text[start : found.start()]
        call = f'[&](auto... simulator_arguments) {{ {callee}(simulator_arguments...); }}, "{name}"'
        launcher = (
            f"launcher({call}, {cubes:d}, {vectors:d}" if cubes or vectors else f"thread_launcher({call}"
        )
        yield start, found.start(1), f"::simulator::{launcher}, "
        yield found.end(1), found.end(), ")"


def _arrays(code: str, first_number: int) -> Iterable[tuple[int, int, str]]:
    for number, found in enumerate(_ARRAY.finditer(code), first_number):
        whole, storage, element, name, sizes = found.groups()
        if storage and storage.startswith("extern"):
            declared = f"auto* {name} = ::simulator::dynamic_ub<{element}>()"
        else:
            declared = f"auto& {name} = ::simulator::ub_array<{element}{''.join(sizes.split())}>({number})"
        yield *found.span(1), declared + "\n" * whole.count("\n")


def rewritten(text: str, kernels: dict[str, Cores], file_number: int) -> str:
    code = _code_of(text)
    edits = [*_launches(text, code, kernels), *_arrays(code, file_number << 16)]
    removed = re.finditer(rf"{_QUALIFIER}|\b__ubuf__|{_TASK_TYPE.pattern}", code)
    edits += [(*found.span(), " ") for found in removed]
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [text[done:start], replacement]
            done = end
    return "".join(itertools.chain(pieces, [text[done:]]))
