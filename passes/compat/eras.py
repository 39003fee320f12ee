"""The three ways in which TensorFlow behaved otherwise in 2021. A file gets the behaviour of its syntax."""

from typing import NamedTuple

from irtool import ir


class Era(NamedTuple):
    arithmetic_takes_refined_operands: bool
    keeps_returned_tensor_casts: bool
    warns_at_users_of_reused_functions: bool


ERAS: dict[ir.Syntax, Era] = {
    "today": Era(True, False, False),
    "2021": Era(False, True, True),
}
