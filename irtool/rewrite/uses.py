"""Replacing many values one at a time, without searching the operands of a wide op for each."""

from irtool import ir

WIDE = 64
"""An op with more operands or results than this is wide."""


class Uses:
    """An index of the operand positions of wide ops. Make one for each run of a pass."""

    def __init__(self) -> None:
        self._positions: dict[ir.Operation, dict[ir.Value, list[int]]] = {}

    def of(self, value: ir.Value) -> list[tuple[ir.Operation, int]]:
        """Each user with the position of its operand. The newest comes first, as in MLIR."""
        counts: dict[ir.Operation, int] = {}
        for user in value.users:
            counts[user] = counts.get(user, 0) + 1
        uses = [(user, position) for user, count in counts.items() for position in self._find(user, value, count)]
        return uses[::-1]

    def set(self, user: ir.Operation, position: int, value: ir.Value) -> None:
        user.set_operand(position, value)
        if user in self._positions:
            self._positions[user].setdefault(value, []).append(position)

    def replace(self, value: ir.Value, replacement: ir.Value) -> None:
        for user, position in self.of(value):
            self.set(user, position, replacement)

    def _find(self, user: ir.Operation, value: ir.Value, count: int) -> list[int]:
        operands = user.operands
        if len(operands) <= WIDE:
            return [position for position in range(len(operands)) if operands[position] is value]
        remembered = sorted({*self._positions.get(user, {}).get(value, ())})
        found = [position for position in remembered if position < len(operands) and operands[position] is value]
        if len(found) == count:
            return found
        positions = self._positions[user] = {}  # The op is new to us, or something else has edited it.
        for position, operand in enumerate(operands):
            positions.setdefault(operand, []).append(position)
        return [*positions[value]]
