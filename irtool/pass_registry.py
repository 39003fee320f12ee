"""The passes by name. This is the only way from `irtool` to `irtool.passes`, which is imported on demand."""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, TypeVar, cast

from irtool import ir, plugins

PassFunction = TypeVar("PassFunction", bound=Callable[..., object])


class Pass(NamedTuple):
    """`implementation` is a user's function, or the module under `irtool.passes` whose `run` is the pass."""

    implementation: Callable[..., object] | str
    summary: str
    fails_on_reported_errors: bool = True

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.implementation, str)

    @property
    def function(self) -> Callable[..., object]:
        if isinstance(self.implementation, str):
            return cast(Callable[..., object], passes_module(self.implementation).run)
        return self.implementation


_passes = {
    # TensorFlow reports an ill-formed XLA op and still gives its result, and lit tests check both.
    "tf-shape-inference": Pass("compat", "Refine types as TensorFlow's pass does", fails_on_reported_errors=False),
    "refine-shapes": Pass("refine", "Infer every provable shape, and report contradictions"),
    "tf-guarantee-all-funcs-one-use": Pass("one_use", "Clone functions until each has one use"),
    "tf-executor-to-functional-conversion": Pass("executor_to_functional", "Replace executor graphs by their ops"),
    "symbol-dce": Pass("symbol_dce", "Remove unused private symbols"),
    "view-op-graph": Pass("view_op_graph", "Write the functions to standard error as Graphviz text"),
}


def passes_module(name: str) -> ModuleType:
    """A module of `irtool.passes`, such as `refine.report`."""
    return import_module(f"irtool.passes.{name}")


def register_pass(name: str) -> Callable[[PassFunction], PassFunction]:
    """Decorates `function(module, *, option=default)`, which flags and pipelines can then run by `name`."""
    if not isinstance(name, str) or not name[:1].isalpha() or not name.replace("-", "_").isidentifier():
        raise ValueError('a pass needs a name of letters, digits and dashes: write @register_pass("my-pass")')

    def register(function: PassFunction) -> PassFunction:
        plugins.load_installed()
        _passes[name] = Pass(function, (function.__doc__ or "").strip().partition("\n")[0].removesuffix("."))
        return function

    return register


def all_passes() -> dict[str, Pass]:
    plugins.load_installed()
    return dict(_passes)


def find_pass(name: str) -> Pass:
    passes = all_passes()
    if name not in passes:
        raise ir.Error(f"'{name}' does not refer to a registered pass{suggestion(name, passes)}")
    return passes[name]


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    return "".join(f"; did you mean '{match}'?" for match in get_close_matches(mistyped, list(known), n=1, cutoff=0.7))
