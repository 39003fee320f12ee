"""What `irtool.diff` returns."""

from collections.abc import Sequence

from irtool.comparing.records import FunctionComparison, Verdict, worst_first
from irtool.comparing.report import headline, report_lines
from irtool.reports.layout import Page

_WIDTH = 120


class Comparison:
    """`str` gives the report that `irtool diff` prints. `functions` has the worst verdict first."""

    def __init__(self, functions: Sequence[FunctionComparison]) -> None:
        self.functions = worst_first(functions)

    @property
    def verdict(self) -> Verdict:
        return self.functions[0].verdict

    @property
    def is_same(self) -> bool:
        """Whether the verdict is `proved` or `tested`."""
        return self.verdict in ("proved", "tested")

    @property
    def warnings(self) -> list[str]:
        return [warning for function in self.functions for warning in function.warnings]

    def __bool__(self) -> bool:
        raise TypeError("a comparison is neither true nor false: ask for its .is_same or its .verdict")

    def __repr__(self) -> str:
        worst = self.functions[0]
        place = f"; first at {worst.parting.node or worst.parting.op} {worst.parting.detail}" if worst.parting else ""
        return f"<{self.verdict}: {headline(worst)}{place}>"

    def __str__(self) -> str:
        return "".join(report_lines(self.functions, Page(_WIDTH)))
