"""The orders of values' uses, which a file records where they are not the order of the ops."""

from typing import NamedTuple

from irtool import ir
from irtool.formats.bytecode.cursor import Cursor


class UseOrder(NamedTuple):
    """For each use, last op first, `places` says where it stands in MLIR's list, which has the newest use first.

    With `is_paired` it lists only the uses that move, each as two numbers: that place, and then the use.
    """

    value: ir.Value
    places: list[int]
    is_paired: bool


def read_use_orders(cursor: Cursor, values: list[ir.Value]) -> list[UseOrder]:
    """The orders of the uses of an op's results, or of a block's arguments."""
    is_one_of_many = len(values) > 1
    orders = []
    for _ in range(cursor.count() if is_one_of_many else 1):
        value = values[cursor.checked_index(cursor.unsigned() if is_one_of_many else 0, len(values), "value")]
        count, is_paired = cursor.flagged()
        orders.append(UseOrder(value, [cursor.unsigned() for _ in range(cursor.checked_count(count))], is_paired))
    return orders


def apply_use_orders(orders: list[UseOrder]) -> None:
    """Each value's users must be in the order of the ops."""
    for order in {order.value: order for order in orders}.values():
        users = list(order.value.users)[::-1]
        if len(users) < 2:
            continue
        places = order.places
        if order.is_paired:
            moved = dict(zip(places[1::2], places[::2], strict=False))
            places = [moved.get(use, use) for use in range(len(users))]
        if sorted(places) != list(range(len(users))):
            raise ValueError("damaged bytecode: the order of a value's uses does not fit them")
        by_place = dict(zip(places, users, strict=True))
        order.value.users = [by_place[place] for place in reversed(range(len(users)))]
