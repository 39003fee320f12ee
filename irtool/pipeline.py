"""Pass pipelines, such as `builtin.module(symbol-dce, func.func(my-pass{limit=3}))`: reading and running them."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from irtool import ir, plugins
from irtool.opdefs.definition import Trait
from irtool.pass_registry import Pass, find_pass, suggestion
from irtool.structure.queries import has_trait
from irtool.verifier import verify

if TYPE_CHECKING:
    from inspect import Parameter

_ANCHOR = r"(?:builtin\.)?module|(?:builtin\.|func\.)?func|any"
# What a nest selects, by the last part of its anchor.
_SELECTED = {"module": Trait.SYMBOL_TABLE, "func": Trait.FUNCTION, "any": Trait.ISOLATED}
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
    return Step(name, definition, values)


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


def run_step(module: ir.Module, step: Step) -> bool:
    """Run a pass on verified IR, and say whether it may have changed anything.

    Its warnings join `module.diagnostics`; if it fails, the `Error` has them instead.
    """
    start = len(module.diagnostics)
    try:
        outcomes = [step.definition.function(*target, **step.options) for target in _targets(module, step)]
        has_errors = any(diagnostic.severity == "error" for diagnostic in module.diagnostics[start:])
        if not has_errors or not step.definition.fails_on_reported_errors:
            return any(outcome is not False for outcome in outcomes)
    except ir.Error as error:
        module.diagnostics += error.diagnostics
    except Exception as error:
        crash = plugins.describe_crash(f"pass '{step.name}' crashed", error)
        if not crash.file and isinstance(step.definition.implementation, str):
            raise  # Our own fault is not the input's, and keeps its traceback.
        raise ir.Error([crash]) from error
    failure = ir.Error(module.diagnostics[start:])
    del module.diagnostics[start:]
    raise failure


def verify_after(module: ir.Module, step: Step) -> None:
    try:
        if not step.definition.is_built_in:
            check_edits(module)
        verify(module)
    except ir.Error as error:
        blame = ir.Diagnostic("note", f"pass '{step.name}' left the IR invalid")
        raise ir.Error(each._replace(notes=(*each.notes, blame)) for each in error.diagnostics) from None


def check_edits(module: ir.Module) -> None:
    """Users' code can put any Python object in the graph, which the verifier and the printer do not expect."""
    for op in module.walk():
        if complaint := _foreign_part(op):
            raise ir.Error([ir.diagnose(module.source, op.position, "error", f"'{op.name}' op {complaint}")])


def _foreign_part(op: ir.Operation) -> str | None:
    if not isinstance(op.attributes, ir.DictAttr):
        return "needs its attributes as an ir.DictAttr: use ir.DictAttr.of(mapping)"
    for name, attribute in op.attributes.items():
        if not isinstance(attribute, ir.Attribute):
            return f"has {attribute!r:.60} as attribute '{name}', which is not an ir.Attribute"
    for result in op.results:
        if not isinstance(result.type, ir.Type):
            return f"has {result.type!r:.60} as a result type, which is not an ir.Type"
    return None


def _targets(module: ir.Module, step: Step) -> Iterator[tuple[ir.Module] | tuple[ir.Module, list[ir.Operation]]]:
    """The leading arguments of each call of a pass. One that needs a module ignores `func.func(...)` around it."""
    ends_in_functions = bool(step.nests) and step.nests[-1] is not Trait.SYMBOL_TABLE
    level = [module.operation]
    for trait in step.nests[:-1] if ends_in_functions else step.nests:
        level = [op for holder in level for op in _ops_with(trait, holder)]
    for holder in level:
        if not has_trait(holder, Trait.SYMBOL_TABLE):
            continue
        view = module if holder is module.operation else _viewed_from(module, holder)
        if step.definition.runs_on == "module":
            yield (view,)
        elif step.definition.runs_on == "functions":
            yield view, _ops_with(Trait.FUNCTION, holder)
        else:
            yield view, _ops_with(step.nests[-1], holder) if ends_in_functions else [holder]


def _ops_with(trait: Trait, holder: ir.Operation) -> list[ir.Operation]:
    return [op for block in holder.regions[0].blocks for op in block if has_trait(op, trait)]


def _viewed_from(module: ir.Module, nested: ir.Operation) -> ir.Module:
    """It shares the file's source and its list of diagnostics."""
    from copy import copy

    view = copy(module)
    view.operation = nested
    return view
