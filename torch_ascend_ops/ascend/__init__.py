"""Code that all Ascend operators share: the chips, tiling, launching, and the NPU itself.

UB is the unified buffer, a vector core's own memory. GM is global memory, the device's main memory.
docs/glossary.md explains the other terms.
"""
