"""Draw the README's chart: a dot for each shape, and a bar for each operator's median."""

import statistics
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def draw(rows: list[dict[str, Any]], machine: str, path: Path) -> None:
    operators = list(dict.fromkeys(row["operator"] for row in rows))
    counts = sorted({row["threads"] for row in rows})
    height = 0.8 / len(counts)
    figure = Figure(figsize=(8, 1.2 + 0.45 * len(operators)), layout="constrained")
    axes = figure.subplots()
    for slot, count in enumerate(counts):
        for line, operator in enumerate(operators):
            ratios = [row["ratio"] for row in rows if (row["operator"], row["threads"]) == (operator, count)]
            place = line - 0.4 + (slot + 0.5) * height
            label = f"{count} thread{'s' * (count > 1)}" if line == 0 else None
            median = statistics.median(ratios)
            axes.barh(place, median - 1, height, left=1, color=f"C{slot}", alpha=0.45, label=label)
            axes.plot(ratios, [place] * len(ratios), ".", color=f"C{slot}")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(operators)), operators)
    axes.invert_yaxis()
    axes.set_xlabel("speed over the fastest peer (bars: median; dots: single shapes)")
    axes.set_title(f"Measured on the CPU: {machine}")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
