"""The results as a table, as JSON and as a chart."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict
from html import escape

from .measure import Machine, Row
from .rivals import NAMES

COLOURS = {"sluice": "#0b62a4", "cuda": "#3a9a3a", "openmp": "#8e6bb5", "gcc": "#9aa0a6",
           "polly": "#c9b458", "hand": "#d9730d", "halide": "#c2477a"}


def rivals_in(rows: Sequence[Row]) -> list[str]:
    return [name for name in NAMES[1:] if any(name in row.results for row in rows)]


def describe(machine: Machine) -> str:
    return (f"{machine.processor}, {machine.threads} thread{'s' * (machine.threads > 1)}: "
            f"{machine.bytes_per_second / 1e9:.1f} GB/s, "
            f"{machine.float_operations_per_second / 1e9:.0f} G float operations/s")


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def as_table(machine: Machine, rows: Sequence[Row]) -> str:
    rivals = rivals_in(rows)
    lines = [["benchmark", "size", "clang, GCell/s", *rivals, "of arithmetic", "of memory"]]
    for row in rows:
        ours = row.results["sluice"]
        lines.append([
            row.case.label, str(row.case.arguments[0]) if row.case.arguments else "",
            f"{row.results['clang'].rate:.3f}" if row.case.stencil else "",
            *(f"{row.speedup(name):.2f}{'*' * (not row.results[name].same_bits)}"
              if name in row.results else "" for name in rivals),
            percent(ours.share_of_arithmetic), percent(ours.share_of_memory)])
    suite = [row for row in rows if row.case.kind == "stencils"]
    if len(suite) > 1:
        means = (f"{statistics.geometric_mean(row.speedup(name) for row in suite):.2f}"
                 if all(name in row.results for row in suite) else "" for name in rivals)
        lines.append(["geometric mean of the suite", "", "", *means, "", ""])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    text = ["| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            + " |" for line in lines]
    return "\n".join([
        describe(machine), "", *text, "",
        "Speeds are multiples of clang's; * marks results whose bits differ from clang's.",
        "The last columns are Sluice's share of the arithmetic peak, and of what memory",
        "allows loops that make one trip through it for each nest.", ""])


def as_json(machine: Machine, rows: Sequence[Row]) -> str:
    return json.dumps({"machine": asdict(machine), "benchmarks": [
        {"name": row.case.name, "type": row.case.element, "size": row.case.size,
         "arguments": row.case.arguments,
         "results": {name: asdict(result) for name, result in row.results.items()}}
        for row in rows]}, indent=1) + "\n"


def as_chart(machine: Machine, rows: Sequence[Row]) -> str:
    """One bar for each rival, as a multiple of clang's speed."""
    left, width, top, bar, gap = 170, 540, 70, 9, 7
    rivals = rivals_in(rows)
    most = math.ceil(max(row.speedup(name) for row in rows for name in row.results))

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'

    def box(x: float, y: float, length: float, name: str) -> str:
        return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="{bar - 1}" '
                f'fill="{COLOURS[name]}"/>')

    parts = [text(10, 18, "Speed as a multiple of clang's", 'font-weight="bold"'),
             text(10, 34, describe(machine))]
    for index, name in enumerate(rivals):
        parts += [box(left + 75 * index, 46, 14, name), text(left + 75 * index + 18, 54, name)]
    y = top
    for row in rows:
        parts.append(text(left - 8, y + bar, row.case.label, 'text-anchor="end"'))
        for name in (name for name in rivals if name in row.results):
            length = width * row.speedup(name) / most
            parts += [box(left, y, length, name),
                      text(left + length + 4, y + bar - 2, f"{row.speedup(name):.1f}",
                           'font-size="9"')]
            y += bar
        y += gap
    axis = []
    for tick in sorted({1, *range(0, most + 1, math.ceil(most / 10))}):
        x = left + width * tick / most
        axis += [f'<path d="M{x:.0f} {top - 4}V{y}" stroke="{"#444" if tick == 1 else "#ddd"}"/>',
                 text(x, y + 14, str(tick), 'text-anchor="middle"')]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 40}" height="{y + 24}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>', *axis, *parts, "</svg>", ""])
