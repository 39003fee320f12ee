"""Pass pipelines, such as `builtin.module(symbol-dce, func.func(my-pass{limit=3}))`: reading and writing them."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.pipeline.registry import Pass, find_pass, suggestion

if TYPE_CHECKING:
    from inspect import Parameter

_ANCHOR = r"(?:builtin\.)?module|(?:builtin\.|func\.)?func|any"
# What a nest selects, by the last part of its anchor.
_SELECTED = {"module": Trait.SYMBOL_TABLE, "func": Trait.FUNCTION, "any": Trait.ISOLATED}
_ANCHORS = {Trait.SYMBOL_TABLE: ir.MODULE, Trait.FUNCTION: ir.FUNCTION, Trait.ISOLATED: "any"}
_KINDS = {kind.__name__: kind for kind in (bool, int, float, str, tuple)} | {"list": tuple, "Sequence": tuple}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}

_QUOTED = r""" "[^"]*" | '[^']*' | \{[^{}]*\} """
# The opening of a nest; or a pass with its options, the nests that close after it, and a comma.
_ELEMENT = rf"""(?x) \s*+ (?P<name>[\w.-]*+) \s*+
    (?: (?P<opening>\() | (?: \{{ (?P<options>(?:{_QUOTED}|[^"'{{}}])*+) \}} )? (?P<closings>[\s)]*+) (?:,|\Z) )"""
_OPTION = rf"(?x) (?P<key>[^\s=]+) (?: = (?: (?P<quoted>{_QUOTED}) | (?P<bare>\S*) ) )?"


class Step(NamedTuple):
    """A pass with its options. `nests` says which ops it runs on: for each level below the top module, their trait."""

    name: str
    definition: Pass
    options: dict[str, object]
    written_options: str = ""
    nests: tuple[Trait, ...] = ()


def parse_pipeline(text: str) -> list[Step]:
    """An outermost `builtin.module(...)` names the top module itself."""
    steps = []
    anchors: list[str] = []
    position = 0
    while position < len(text):
        element = re.compile(_ELEMENT).match(text, position)
        if not element or len(anchors) < (closings := (element["closings"] or "").count(")")):
            raise ir.Error(f"cannot read the pass pipeline at '{text[position:].strip():.60}'")
        name, position = element["name"], element.end()
        if element["opening"]:
            if not re.fullmatch(_ANCHOR, name):
                raise ir.Error(f"passes can be nested in 'builtin.module' and 'func.func', not in '{name}'")
            anchors.append(name)
        elif name or element["options"]:
            nests = tuple(_SELECTED[anchor.rpartition(".")[2]] for anchor in anchors)
            nests = nests[1:] if nests[:1] == (Trait.SYMBOL_TABLE,) else nests
            steps.append(make_step(name, element["options"] or "")._replace(nests=nests))
        del anchors[len(anchors) - closings :]
    if anchors:
        raise ir.Error(f"the pass pipeline lacks the ')' of '{anchors[-1]}('")
    return steps


def spell_pipeline(steps: Iterable[Step]) -> str:
    """The text that `parse_pipeline` reads as these steps."""
    texts = []
    for step in steps:
        options = f"{{{step.written_options}}}" if step.written_options else ""
        openings = "".join(f"{_ANCHORS[trait]}(" for trait in step.nests)
        texts.append(f"{openings}{step.name}{options}{')' * len(step.nests)}")
    return f"builtin.module({', '.join(texts)})"


def make_step(name: str, options: str) -> Step:
    """`options` is `key=value` pairs between spaces. A value may be quoted, and a key alone means true."""
    definition = find_pass(name)
    kinds = option_kinds(definition.function) if options else {}
    values: dict[str, object] = {}
    for option in re.finditer(_OPTION, options) if options else ():
        key, text = option["key"], option["quoted"][1:-1] if option["quoted"] else option["bare"]
        if key not in kinds:
            hint = suggestion(key, kinds) or (f"; its options are: {', '.join(kinds)}" if kinds else "")
            raise ir.Error(f"pass '{name}' has no option '{key}'{hint}")
        if (parameter := key.replace("-", "_")) in values:
            raise ir.Error(f"option '{key}' of pass '{name}' is given twice")
        values[parameter] = option_value(f"option '{key}' of pass '{name}'", kinds[key], text)
    for parameter in () if definition.is_built_in else _option_parameters(definition.function):
        if parameter.default is parameter.empty and parameter.name not in values:
            raise ir.Error(f"pass '{name}' needs the option '{parameter.name.replace('_', '-')}'")
    return Step(name, definition, values, options)


def _option_parameters(function: Callable[..., object]) -> "list[Parameter]":
    from inspect import signature

    parameters = list(signature(function).parameters.values())[1:]
    return [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def option_kinds(function: Callable[..., object]) -> dict[str, type]:
    """The options of a pass: its parameters after the module, each typed by its annotation or its default."""
    kinds: dict[str, type] = {}
    for parameter in _option_parameters(function):
        # Read as text, which is all that a postponed annotation is.
        words = re.findall(r"\w+", f"{parameter.annotation} {type(parameter.default).__name__}")
        kinds[parameter.name.replace("_", "-")] = next((_KINDS[word] for word in words if word in _KINDS), str)
    return kinds


def option_value(what: str, kind: type, text: str | None) -> object:
    """The value of a flag or a pass option; `text` is None when it was given none."""
    if text is None and kind is not bool:
        raise ir.Error(f"{what} needs a value")
    text = text or ""
    try:
        if kind is bool:
            return _BOOLEANS[text.lower() or "true"]
        return tuple(filter(None, text.split(","))) if kind is tuple else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "an integer", float: "a number"}[kind]
        raise ir.Error(f"{what} takes {wanted}, not '{text}'") from None
