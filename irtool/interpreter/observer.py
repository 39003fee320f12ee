"""How a caller watches a run, and supplies what the model does not hold."""

from collections.abc import Sequence

from irtool import ir
from irtool.interpreter.programs import Site
from irtool.values import Array


class Observer:
    """The base class of observers. By itself it changes nothing in a run."""

    def after(self, site: Site, op: ir.Operation, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        """Called when any op has run. The run goes on with the results that it returns."""
        return results

    def stand_in(self, site: Site, op: ir.Operation, operands: Sequence[Array]) -> list[Array] | None:
        """Results for an op that has no values. None ends the run."""
        return None

    def stream_of(self, site: Site, op: ir.Operation) -> str:
        """The name from which a random op's numbers follow. Ops with one name draw from one stream, in turn."""
        return ""
