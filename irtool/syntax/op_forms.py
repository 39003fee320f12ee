"""How an op is written, by its name: its custom form, its properties, the names of its results."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.op_table import OpTable
from irtool.syntax.dialect import DialectSyntax, Form, find_syntax, remembered

# The dialects whose ops had no prefix in 2021, or `std.`. In this order, most files import only the first two.
_ONCE_STANDARD = ("builtin", "func", "cf", "arith")


class OpForm(NamedTuple):
    """`result_names` has a name per group of results, with `*` after a variadic one. `name_results` overrides it.

    `defaults` are the properties that TensorFlow's parser adds, as text.
    """

    is_registered: bool = False
    properties: frozenset[str] = frozenset()
    result_names: Sequence[str] = ()
    defaults: dict[str, str] = {}  # noqa: RUF012
    syntax: DialectSyntax | None = None
    custom: Form | None = None
    name_results: Callable[[ir.Operation, bool], Sequence[str]] | None = None


@cache
def _table(folder: str | None) -> OpTable | None:
    """A dialect's `syntax.tsv`."""
    return OpTable(path) if folder and os.path.exists(path := os.path.join(folder, "syntax.tsv")) else None


def _op_form(op_name: str) -> OpForm:
    syntax = find_syntax(op_name.partition(".")[0])
    if syntax is None:
        return OpForm()
    custom, name_results = syntax.forms.get(op_name), syntax.result_names.get(op_name)
    table = _table(syntax.folder)
    row = table.row(op_name) if table else None
    if row is None:
        properties = frozenset(custom.properties if custom else ())
        return OpForm(custom is not None, properties, (), {}, syntax, custom, name_results)
    names, result_names, *cells = f"{row}\t".split("\t")
    defaults = dict(cell.split(" = ", 1) for cell in cells if cell)
    return OpForm(True, frozenset(names.split()), result_names.split(), defaults, syntax, custom, name_results)


op_form: Callable[[str], OpForm] = remembered(_op_form)


def is_registered(op_name: str) -> bool:
    """Whether MLIR has a definition of this op, which says what its properties are."""
    return op_form(op_name).is_registered


def registered_ops(dialect: str) -> list[str]:
    """All the ops that MLIR defines in a dialect, or none if we have no list of them."""
    syntax = find_syntax(dialect)
    table = _table(syntax.folder) if syntax else None
    return table.ops() if table else []


def name_today(written: str, is_keyword: bool = False) -> str:
    """The name of the op that is written so, in either syntax."""
    if ("." not in written or written.startswith(("std.", "builtin."))) and not is_registered(written):
        for syntax in filter(None, map(find_syntax, _ONCE_STANDARD)):
            for spelling in (written, f"std.{written}") if is_keyword else (written,):
                if spelling in syntax.names_today:
                    return syntax.names_today[spelling]
    return written


def name_in_2021(op_name: str) -> str:
    syntax = op_form(op_name).syntax
    return syntax.past.names.get(op_name, op_name) if syntax else op_name


def sign_of(written: str, op_name: str) -> ir.Syntax | None:
    """The syntax that a file must be in to write this op so, if that tells."""
    syntax = op_form(op_name).syntax
    if syntax is None or written in syntax.past.timeless:
        return None
    if written != op_name:
        return "2021"
    return "today" if syntax.past.is_new else None
