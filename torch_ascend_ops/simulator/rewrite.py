"""Turn preprocessed AscendC into C++, line for line: kernels, launches, qualifiers and `__ubuf__` arrays."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple


class BuildError(Exception):
    """An error for a program that cannot be built. The message is for its author."""


class Cores(NamedTuple):
    """The cores of one block. With none, the whole kernel is a SIMT function."""

    cubes: int
    vectors: int


class Compilation(NamedTuple):
    """One compilation of one file: the file's number, and the units whose macros it stands for."""

    file: int
    for_cube: bool
    for_vector: bool
    usual_cores: Cores  # for a kernel that does not name its cores


_QUALIFIER = r"\b(?:__global__|__vector__|__cube__|__aicore__|__mix__\s*\([^)]*\))"
# Line markers and literals come first, so that nothing inside them is taken for code.
_NOT_CODE = re.compile(
    r"""^#.*|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\d)'(?:\\.|[^'\\\n])+'""", re.MULTILINE
)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_KERNEL = re.compile(rf"__global__[^;{{]*?\bvoid\b(?:\s*{_QUALIFIER})*\s*[\w:]*?(\w+)\s*(?:<[^(;{{]*>\s*)?\(")
_BODY = re.compile(r"[^;{]*\{")
_PARAMETER = re.compile(r"(.*[\s*&>.])(\w+)\s*(?:\[[^\]]*\]\s*)*")
_NO_TYPE = re.compile(r"\b(?:const|volatile|struct|class|enum|typename|__restrict(?:__)?)\b")
_BUILT_IN_TYPES = {"char", "short", "int", "long", "double", "signed", "unsigned"}
_TASK_TYPE = re.compile(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*KERNEL_TYPE_(\w+)\s*\)")
_REMOVED = re.compile(rf"{_QUALIFIER}|\b__ubuf__|{_TASK_TYPE.pattern}")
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


@functools.lru_cache(8)
def _code_of(text: str) -> str:
    """Return `text` with everything but its code blanked out, so that positions stay the same."""
    for pattern in (_NOT_CODE, _ATTRIBUTE):
        text = pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    return text


def has_device_code(text: str) -> bool:
    return bool(re.search(_QUALIFIER, _code_of(text)))


def kernel_names(text: str) -> set[str]:
    return {found[1] for found in _KERNEL.finditer(_code_of(text))}


def usual_cores(for_cube: str, for_vector: str) -> Cores:
    """Return the cores of a kernel that does not name them, from the file's text for each unit.

    CANN decides by the instructions that the kernel uses.
    """
    on_cube, on_vector = (
        re.search(r"(?<!void )\bMmad\s*[(<]", _code_of(text)) for text in (for_cube, for_vector)
    )
    return Cores(0, 1) if not on_cube else Cores(1, 0) if on_vector else Cores(1, 2)


def _closing(code: str, start: int, pair: str) -> int:
    """Return where the bracket that opens at `start` is closed."""
    depth = 0
    for found in re.compile(f"[{pair}]").finditer(code, start):
        depth += 1 if found[0] == pair[0] else -1
        if depth == 0:
            return found.start()
    raise BuildError(f"a kernel has a {pair[0]} that is never closed")


def _parameters(code: str) -> list[str]:
    """Split a parameter list, and drop its default values."""
    parameters, depth = [""], 0
    for character in " ".join(_REMOVED.sub(" ", code).split()):
        if character == "," and depth <= 0:
            parameters.append("")
            depth = 0
        else:
            depth += (character in "(<{") - (character in ")>}")
            parameters[-1] += character
    declared = [parameter.partition("=")[0].strip() for parameter in parameters]
    return [] if declared in ([""], ["void"]) else declared


def _argument(parameter: str) -> str:
    """Return the argument that passes a parameter on: its name, or any value if it has no name."""
    if ")" in parameter.rpartition(">")[2]:
        raise BuildError(f"the simulator cannot read the kernel parameter '{parameter}'")
    found = _PARAMETER.fullmatch(_NO_TYPE.sub("", parameter).strip())
    if not found or found[2] in _BUILT_IN_TYPES:
        return "{}"
    return found[2] + "..." * ("..." in found[1])


def _cores(head: str, rest: str, usual: Cores) -> Cores:
    if ratio := re.search(r"__mix__\s*\(\s*(\d)\s*,\s*(\d)", head):
        return Cores(int(ratio[1]), int(ratio[2]))
    if "__cube__" in head or "__vector__" in head:
        return Cores("__cube__" in head, "__vector__" in head)
    if (named := _TASK_TYPE.search(rest)) and named[1] in _TASK_TYPES:
        return _TASK_TYPES[named[1]]
    return usual if "__aicore__" in head else Cores(0, 0)


def _kernels(code: str, compilation: Compilation) -> Iterable[tuple[int, int, str]]:
    """Move each kernel's body into a class inside it, and have the kernel launch that body."""
    for found in _KERNEL.finditer(code):
        end = _closing(code, found.end() - 1, "()")
        if not (body := _BODY.match(code, end)):
            continue
        head = code[max(code.rfind(mark, 0, found.start()) for mark in ";}{") + 1 : found.end()]
        cores = _cores(head, code[end:].partition("__global__")[0], compilation.usual_cores)
        fields = ", ".join(f"{field:d}" for field in (*compilation[:3], *cores))
        parameters = _parameters(code[found.end() : end])
        start = f"::simulator::start_kernel<SimulatorBody, ::simulator::Compilation{{{fields}}}>"
        call = f"[&](auto simulator_run) {{ simulator_run({', '.join(map(_argument, parameters))}); }}"
        opening, closing = body.end() - 1, _closing(code, body.end() - 1, "{}")
        yield (
            opening,
            opening + 1,
            f"{{ struct SimulatorBody {{ static void simulator_code({', '.join(parameters)}) {{",
        )
        yield closing, closing + 1, f'}} }}; {start}("{found[1]}", {call}); }}'


def _callee(code: str, end: int) -> tuple[int, str]:
    """Return where the kernel's name and template arguments before `end` start, and the name."""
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


def _launches(text: str, code: str, kernels: Collection[str]) -> Iterable[tuple[int, int, str]]:
    for found in re.finditer(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()", code):
        start, name = _callee(code, found.start())
        if name not in kernels:
            raise BuildError(f"{name} is launched with <<<>>>, but no __global__ function has that name")
        call = (
            f"[&](auto... simulator_arguments) {{ {text[start : found.start()]}(simulator_arguments...); }}"
        )
        yield start, found.start(1), f"::simulator::launcher({call}, "
        yield found.end(1), found.end(), ")"


def _arrays(code: str, first_number: int) -> Iterable[tuple[int, int, str]]:
    for number, found in enumerate(_ARRAY.finditer(code), first_number):
        whole, storage, element, name, sizes = found.groups()
        if storage and storage.startswith("extern"):
            declared = f"auto* {name} = ::simulator::dynamic_ub<{element}>()"
        else:
            declared = f"auto& {name} = ::simulator::ub_array<{element}{''.join(sizes.split())}>({number})"
        yield *found.span(1), declared + "\n" * whole.count("\n")


def rewritten(text: str, kernels: Collection[str], compilation: Compilation) -> str:
    """Return the C++ for one file. `kernels` holds the names of the whole program's kernels."""
    code = _code_of(text)
    edits = [*_kernels(code, compilation), *_launches(text, code, kernels)]
    edits += _arrays(code, compilation.file << 16)
    edits += [(*found.span(), " ") for found in _REMOVED.finditer(code)]
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [text[done:start], replacement]
            done = end
    return "".join(itertools.chain(pieces, [text[done:]]))
