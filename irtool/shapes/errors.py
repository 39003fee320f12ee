"""What a rule raises."""


class ShapeError(Exception):
    """No run can get past this op: its operands or attributes contradict each other."""
