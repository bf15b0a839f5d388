"""The one table, its statistics, and the verdicts on the targets."""
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

CONFIDENCE = 0.9
CONTROL = "Plain"


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The narrowest pair of order statistics that holds the true median with CONFIDENCE, whatever the distribution.
    Up to seven values, that is their range; under five, even the range is less sure."""
    ordered, count = sorted(values), len(values)
    dropped = 0
    while 2 * sum(math.comb(count, below) for below in range(dropped + 2)) / 2**count <= 1 - CONFIDENCE:
        dropped += 1
    return ordered[dropped], ordered[-1 - dropped]


@dataclass
class Cell:
    values: list[float] = field(default_factory=list)
    failure: str = ""  # Stands in place of the figure.

    @property
    def median(self) -> float:
        return median(self.values)

    def is_measured(self) -> bool:
        return bool(self.values) and not self.failure

    def text(self, form: str) -> str:
        if not self.is_measured():
            return self.failure
        if len(self.values) == 1:
            return f"{self.median:{form}}"
        low, high = interval(self.values)
        return f"{self.median:{form}} ±{(high - low) / 2:{form.lstrip('+')}}"


@dataclass
class Row:
    title: str
    unit: str
    form: str  # Of a cell's figure, as in a format string.
    baseline_form: str = ""  # Of what the cells are relative to, such as "{:.1f} ns".
    baseline: list[float] = field(default_factory=list)
    cells: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))

    def add(self, column: str, value: float) -> None:
        self.cells[column].values.append(value)

    def texts(self, columns: Sequence[str]) -> list[str]:
        runs = max((len(cell.values) for cell in self.cells.values()), default=0)
        against = self.baseline_form.format(median(self.baseline)) if self.baseline else ""
        return [self.title, self.unit, str(runs), against,
                *(self.cells[column].text(self.form) if column in self.cells else "" for column in columns)]


class Table:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.notes: list[str] = []
        self.verdicts: list[str] = []

    def row(self, title: str, unit: str, form: str, baseline_form: str = "") -> Row:
        self.rows.append(Row(title, unit, form, baseline_form))
        return self.rows[-1]

    def absent(self, what: str) -> None:
        self.notes.append(f"Absent, and not measured: {what}")

    def at_most(self, target: str, rows: Sequence[Row], columns: Sequence[str], limit: float) -> None:
        """A verdict goes by the median, and says if the interval leaves it open. A run that failed is a miss."""
        missed: dict[str, list[str]] = defaultdict(list)
        is_open, is_surely_missed = False, False
        for row in rows:
            for column in columns:
                cell = row.cells[column]
                low, high = interval(cell.values) if cell.is_measured() else (math.inf, math.inf)
                is_open |= low <= limit < high
                is_surely_missed |= low > limit
                if not cell.is_measured() or cell.median > limit:
                    missed[row.title].append(column)
        if rows:
            is_in_doubt = is_open and not is_surely_missed
            self.verdict(target, missed, ", but an interval spans the limit" if is_in_doubt else "")

    def ahead(self, target: str, rows: Sequence[Row], rivals: dict[str, list[str]]) -> None:
        """`rivals` has, for each of our columns, those that must cost more. Peers without a figure are named."""
        missed: dict[str, list[str]] = defaultdict(list)
        met_with = set()
        for row in rows:
            for ours, peers in rivals.items():
                measured = [peer for peer in peers if peer in row.cells and row.cells[peer].is_measured()]
                met_with.update(measured)
                cell = row.cells[ours]
                if any(not cell.is_measured() or cell.median >= row.cells[peer].median for peer in measured):
                    missed[row.title].append(ours)
        lacking = sorted({peer for peers in rivals.values() for peer in peers} - met_with)
        if met_with:
            self.verdict(target, missed, f", without {', '.join(lacking)}" if lacking else "")
        elif rows:
            self.verdicts.append(f"Target: {target}: not measured, for lack of peers")

    def verdict(self, target: str, missed: dict[str, list[str]], remark: str) -> None:
        where = "; ".join(f"{title} ({', '.join(columns)})" for title, columns in missed.items())
        self.verdicts.append(f"Target: {target}: {'MISSED by ' + where if missed else 'met'}{remark}")

    def markdown(self, columns: Iterable[str]) -> str:
        used = [column for column in columns if any(row.texts([column])[-1] for row in self.rows)]
        lines = [["", "Unit", "Runs", "Against", *used], ["---", "---", *["---:"] * (2 + len(used))],
                 *(row.texts(used) for row in self.rows)]
        blocks = [[f"| {' | '.join(line)} |" for line in lines] if self.rows else [],
                  [f"- {note}" for note in self.notes], [f"- {verdict}" for verdict in self.verdicts]]
        return "\n\n".join("\n".join(block) for block in blocks if block)
