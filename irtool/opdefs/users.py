"""The decorators that users get from `irtool`. What they register displaces what is built in."""

from collections.abc import Callable, Iterator
from functools import wraps
from numbers import Integral
from typing import Any

from irtool import plugins
from irtool.opdefs import parts
from irtool.opdefs.parts import Function
from irtool.shapes import UNKNOWN, Expr, Tensor


def rule(*names: str) -> Callable[[Function], Function]:
    """Decorates the shape rule of these ops. It takes operands as `Tensor`s, and attributes as keyword-only values."""
    return _guarded(parts.rule, names, _are_shapes, "return a tuple of whole sizes, None, or a list of those")


def op_values(*names: str) -> Callable[[Function], Function]:
    """Decorates what these ops compute. Its parameters are a rule's, with arrays for operands."""
    return _guarded(parts.values, names, _are_arrays, "return an array, or a list of them")


def op_check(*names: str) -> Callable[[Function], Function]:
    """Decorates `function(op)`, which runs whenever one of these ops is verified, and may raise `irtool.Error`."""
    duty = "return nothing, and raise irtool.Error for an invalid op"
    return _guarded(parts.verifier, names, lambda outcome: outcome is None or outcome is True, duty)


def _guarded(
    registry: parts.Registry, names: tuple[str, ...], is_sensible: Callable[[object], bool], duty: str
) -> Callable[[Function], Function]:
    """Wraps a user's function so that a result of the wrong kind is an error, and is not read as unknown or valid."""
    if not all(isinstance(name, str) for name in names):
        raise TypeError('the decorator needs the names of its ops, as in @irtool.rule("MyOp")')

    def register(function: Function) -> Function:
        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if is_sensible(outcome := function(*arguments, **keywords)):
                return outcome
            raise plugins.misbehaved(function, outcome, duty)

        registry.override(*names)(checked)
        return function

    return register


def _are_shapes(outcome: object) -> bool:
    results = outcome if isinstance(outcome, list) else [outcome]
    shapes = [result.shape if isinstance(result, Tensor) else result for result in results]
    return all(shape is None or (isinstance(shape, tuple) and all(map(_is_size, shape))) for shape in shapes)


def _are_arrays(outcome: object) -> bool:
    results = outcome if isinstance(outcome, list | tuple) else [outcome]
    return outcome is None or not any(each is None or isinstance(each, dict | set | Iterator) for each in results)


def _is_size(size: object) -> bool:
    return size is UNKNOWN or size is None or (isinstance(size, Integral | Expr) and not isinstance(size, bool))
