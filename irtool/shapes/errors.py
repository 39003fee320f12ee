"""What a rule raises."""


class ShapeError(Exception):
    """No run can get past this op: its operands or attributes contradict each other."""


def require(condition: bool | None, message: str) -> None:
    """Raise when `condition` is false. None, which comparisons give when they cannot tell, passes."""
    if condition is False:
        raise ShapeError(message)
