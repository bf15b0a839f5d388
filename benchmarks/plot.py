"""Draws bytes against ranks as SVG, with both axes logarithmic."""
import math
from html import escape

PANEL, HEIGHT, LEFT, TOP, BOTTOM, LEGEND = 330, 360, 70, 36, 46, 130
NAS_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f3fbf"]
OTHERS = "#bbbbbb"


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 2) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def bytes_against_ranks(ranks: list[int], panels: dict[str, dict[str, list[int]]]) -> str:
    sizes = [size for curves in panels.values() for curve in curves.values() for size in curve]
    low, high = math.floor(math.log10(min(sizes))), math.floor(math.log10(max(sizes))) + 1
    names = list(next(iter(panels.values())))
    colours = dict(zip([name for name in names if name.startswith("NAS")], NAS_COLOURS))

    def y_of(size: float) -> float:
        return HEIGHT - BOTTOM - (HEIGHT - BOTTOM - TOP) * (math.log10(size) - low) / (high - low)

    shapes = []
    for index, (title, curves) in enumerate(panels.items()):
        left, right = index * PANEL + LEFT, (index + 1) * PANEL - 15
        xs = [left + (right - left) * math.log(count / ranks[0]) / (math.log(ranks[-1] / ranks[0]) or 1)
              for count in ranks]
        shapes += [text((left + right) / 2, 20, f"{title}, bytes"), text((left + right) / 2, HEIGHT - 8, "ranks")]
        shapes += [text(x, HEIGHT - BOTTOM + 18, str(count)) for x, count in zip(xs, ranks)]
        for size in (10 ** power for power in range(low, high + 1)):
            shapes += [line([(left, y_of(size)), (right, y_of(size))], "#e5e5e5", 1),
                       text(left - 6, y_of(size) + 4, f"{size:,}", "end")]
        shapes += [line(list(zip(xs, map(y_of, curve))), colours.get(name, OTHERS)) for name, curve in curves.items()]
    legend = len(panels) * PANEL + 5
    for row, (name, colour) in enumerate([*colours.items(), ("patterns", OTHERS)]):
        y = TOP + 10 + 20 * row
        shapes += [line([(legend, y), (legend + 22, y)], colour), text(legend + 28, y + 4, name, "start")]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(panels) * PANEL + LEGEND}" height="{HEIGHT}" '
            'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>\n'
            + "\n".join(shapes) + "\n</svg>\n")
