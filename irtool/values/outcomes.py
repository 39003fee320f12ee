"""The two ways in which an op gives no values."""


class OpFails(Exception):
    """The real kernel fails on these operands."""


class NoValues(Exception):
    """We cannot tell what the kernel gives. The message completes "no values for this op ...", as `with padding`."""


def fail_unless(condition: object, message: str) -> None:
    if not condition:
        raise OpFails(message)
