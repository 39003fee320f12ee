"""What is known of a variable."""

from irtool.shapes.tensor import Tensor


def content(variable: Tensor) -> Tensor:
    """What a resource variable holds. A ref variable is its own content."""
    if variable.dtype != "resource":
        return variable
    return variable.subtypes[0] if variable.subtypes else Tensor()
