"""How a dialect is written. A built-in one's is `SYNTAX` in its folder's `syntax`, imported when its prefix is seen."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from irtool import ir, plugins
from irtool.opdefs.families import DIALECTS_FOLDER, DIALECTS_PACKAGE, built_in_dialects

Builder = Callable[..., Any]
"""Takes the reader and the named parts of a rule of the grammar, and gives the rule's value."""


class Wrapping(NamedTuple):
    """The short form `keyword(operands) wraps generic-op`, of an op whose region only runs that op.

    `wrap` takes the reader, the inner op, the operands' names and their position. `unwrap` gives the inner op, if the
    short form says all about the outer one.
    """

    wrap: Callable[[Any, ir.Operation, list[str], int], ir.Operation]
    unwrap: Callable[[ir.Operation], ir.Operation | None]


class Form(NamedTuple):
    """The custom form of some ops. `ops` are their names without the prefix, separated by white space.

    In the grammar, `terminal` stands for any of their keywords. `print` takes the printer and an op, and gives the
    text after the keyword, or None if the form cannot describe the op. It is called only for ops with this number of
    `regions` (None for any), with successors just if `successors`, and with no results unless `results`.

    Ops of `default_dialect` drop their prefix directly inside these. `name_arguments` gives one name for the
    arguments of an op's entry blocks, or one for each. A form made by `template` also brings its `rule`, its `builder`
    and its `properties`.
    """

    terminal: str
    ops: str
    print: Callable[[Any, ir.Operation], Any]
    regions: int | None = 0
    successors: bool = False
    results: bool = True
    default_dialect: str = ""
    name_arguments: Callable[[ir.Operation], str | Sequence[str] | None] | None = None
    wrapping: Wrapping | None = None
    rule: str = ""
    builder: Builder | None = None
    properties: Sequence[str] = ()


class Past(NamedTuple):
    """How a dialect was written in 2021.

    `names` has each op's name then, and `other_names` more that are read. A custom form dropped their `std.`, and
    `timeless` lists the keywords of that kind that are still written. `is_new` says that the prefix did not exist.
    `attributes` has, for an op, a function from its attributes then to today's, and one for the way back.
    """

    names: Mapping[str, str] = {}
    other_names: Mapping[str, str] = {}
    timeless: Sequence[str] = ()
    is_new: bool = False
    attributes: Mapping[str, tuple[Callable[[ir.DictAttr], ir.DictAttr], Callable[[ir.DictAttr], ir.DictAttr]]] = {}


class DialectSyntax:
    """`grammar` is Lark's text, with a rule `form` for the ops; `-> name` calls the one of `builders` with that name.

    `result_names` has, for an op, a function that takes it and whether 2021's syntax is printed, and names its groups
    of results. `read_attribute` and `read_type` take the reader and the whole text of one of the dialect's, and give
    its value, or None to keep it as written. They may parse that text from the symbols in `starts`.

    `lists_booleans` is for a dialect whose readers disagree on a boolean constant in hexadecimal. A module with any of
    its ops has none printed so.
    """

    def __init__(
        self,
        name: str,
        forms: Iterable[Form] = (),
        *,
        grammar: str = "",
        builders: Iterable[Builder] = (),
        starts: Sequence[str] = (),
        result_names: Mapping[str, Callable[[ir.Operation, bool], Sequence[str]]] | None = None,
        read_attribute: Callable[[Any, str], ir.Attribute | None] | None = None,
        read_type: Callable[[Any, str], ir.Type | None] | None = None,
        past: Past | None = None,
        lists_booleans: bool = False,
    ) -> None:
        self.name = name
        self.forms: dict[str, Form] = {}
        self.grammar = grammar
        self.builders = {builder.__name__: builder for builder in builders}
        for form in forms:
            self.forms.update({f"{name}.{op}": form for op in form.ops.split()})
            if form.builder:
                self.grammar += f"\nform: {form.terminal} {form.rule} -> {form.terminal.lower()}"
                self.builders[form.terminal.lower()] = form.builder
        self.starts = starts
        self.result_names = result_names or {}
        self.read_attribute = read_attribute
        self.read_type = read_type
        self.past = past or Past()
        self.lists_booleans = lists_booleans
        self.names_today = {old: op for op, old in self.past.names.items()} | dict(self.past.other_names)
        self.folder: str | None = None
        """Where a built-in dialect's generated tables are."""


_plugin_syntaxes: dict[str, DialectSyntax] = {}
_caches: list[Any] = []


def remembered(function: Callable[[str], Any]) -> Any:
    """Remembers what a function says of a name, until a plugin registers a syntax."""
    _caches.append(lru_cache(maxsize=4096)(function))
    return _caches[-1]


def register_syntax(syntax: DialectSyntax) -> DialectSyntax:
    """Add the custom forms of a plugin's dialect. They displace those of a built-in one of the same name."""
    plugins.load_installed()
    _plugin_syntaxes[syntax.name] = syntax
    for function in _caches:
        function.cache_clear()
    return syntax


def find_syntax(dialect: str) -> DialectSyntax | None:
    plugins.load_installed()
    if dialect in _plugin_syntaxes or dialect not in built_in_dialects():
        return _plugin_syntaxes.get(dialect)
    return _built_in_syntax(dialect)


@cache
def _built_in_syntax(dialect: str) -> DialectSyntax | None:
    folder = os.path.join(DIALECTS_FOLDER, dialect)
    files = os.listdir(folder)
    if "syntax.py" in files or "syntax" in files:
        syntax: DialectSyntax = import_module(f"{DIALECTS_PACKAGE}.{dialect}.syntax").SYNTAX
    elif "syntax.tsv" in files:
        syntax = DialectSyntax(dialect)
    else:
        return None
    syntax.folder = folder
    return syntax
