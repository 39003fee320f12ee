"""The passes by name. This is the only way from `irtool` to `irtool.passes`, which is imported on demand."""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple, TypeVar, cast

from irtool import ir, plugins

PassFunction = TypeVar("PassFunction", bound=Callable[..., object])


class Pass(NamedTuple):
    """`implementation` is a user's function, or the module under `irtool.passes` whose `run` is the pass.

    A pass that `runs_on` a module is `run(module, *, options)`. The others are `run(module, roots, /, *, options)`, and
    change only what is inside the roots: the module's functions or, for "any" outside `func.func(...)`, its own op.
    A pass returns whether it changed anything, or None if it cannot tell. One that `is_pipeline` instead returns the
    text of the pipeline to run. `may_remain` names the only ops and dialects that a pass may leave, if not any.
    For one that `needs_state`, `tf-opt` reads a model with the code that loads its variables.
    """

    implementation: Callable[..., object] | str
    summary: str
    fails_on_reported_errors: bool = True
    runs_on: Literal["module", "functions", "any"] = "module"
    is_pipeline: bool = False
    may_remain: tuple[str, ...] | None = None
    needs_state: bool = False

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
    "tf-guarantee-all-funcs-one-use": Pass("transforms.one_use", "Clone functions until each has one use"),
    "tf-executor-to-functional-conversion": Pass(
        "transforms.executor_to_functional", "Replace executor graphs by their ops", runs_on="any"
    ),
    "canonicalize": Pass("transforms.canonicalize", "Simplify ops, and fold constants", runs_on="any"),
    "cse": Pass("transforms.cse", "Replace each op by an equal one before it", runs_on="any"),
    "tf-optimize": Pass("transforms.optimize", "Apply TensorFlow's optimizations, and fold", runs_on="functions"),
    "inline": Pass("transforms.inline", "Replace calls by the bodies of their callees"),
    "tf-executor-graph-pruning": Pass(
        "transforms.graph_pruning", "Remove the nodes that no fetch needs", runs_on="functions"
    ),
    "tf-executor-island-coarsening": Pass("transforms.island_coarsening", "Merge islands", runs_on="functions"),
    "tf-functional-control-flow-to-regions": Pass("transforms.to_regions", "Give branches and loops regions"),
    "tf-region-control-flow-to-functional": Pass("transforms.to_functions", "Give branches and loops functions"),
    "tf-standard-pipeline": Pass(
        "transforms.standard_pipeline",
        "Run what TensorFlow runs after an import",
        fails_on_reported_errors=False,
        is_pipeline=True,
    ),
    "tf-materialize-passthrough-op": Pass(
        "transforms.passthrough", "Replace each MlirPassthroughOp by the ops that it carries", runs_on="functions"
    ),
    "tf-device-cluster-formation": Pass(
        "transforms.cluster_formation", "Group the ops of each device in launches", runs_on="functions"
    ),
    "fold-shapes": Pass("transforms.fold_shapes", "Fold shape arithmetic, and remove the ops that shapes prove idle"),
    "fix-sizes": Pass("transforms.fix_sizes", "Give inputs their sizes, and fold what those decide"),
    "tf-freeze-variables": Pass(
        "transforms.freeze_variables", "Make constants of the variables that nothing writes", needs_state=True
    ),
    "tf-fold-constants": Pass(
        "transforms.fold_constants", "Fold constants, and remove idle, dead and repeated ops", runs_on="functions"
    ),
    "tf-switch-fold": Pass("transforms.switch_fold", "Remove the sides of TF1 branches that never run"),
    "sink-constant-arguments": Pass("transforms.sink_constants", "Move constants into a function that has one call"),
    "tf-xla-call-module-specialization": Pass(
        "transforms.xla_call_module_specialization", "Specialize the StableHLO inside each tf.XlaCallModule"
    ),
    "tf-xla-call-module-extraction": Pass(
        "transforms.xla_call_module_extraction", "Replace a model that is one tf.XlaCallModule by its StableHLO"
    ),
    "tf-merge-reshapes": Pass(
        "transforms.merge_reshapes", "Merge chains of reshapes and transposes", runs_on="functions"
    ),
    "tf-fold-into-weights": Pass(
        "transforms.fold_into_weights", "Fold batch norms, scales and biases into weights", runs_on="functions"
    ),
    "tf-drop-while-shape-invariant": Pass(
        "transforms.drop_shape_invariant", "Drop shape_invariant from loops", runs_on="functions"
    ),
    "tf-specialize": Pass(
        "transforms.specialize_pipeline", "Run the steps of irtool specialize", is_pipeline=True, needs_state=True
    ),
    "tf-xla-call-module-deserialization": Pass(
        "transforms.xla_call_module_deserialization", "Show the StableHLO inside each tf.XlaCallModule as functions"
    ),
    **{
        f"stablehlo-{name}": Pass(f"stablehlo.{name.replace('-', '_')}", summary)
        for name, summary in {
            "refine-arguments": "Give the arguments of @main sharper types",
            "refine-shapes": "Refine shapes, and make constants of the integers that they decide",
            "canonicalize-dynamism": "Replace dynamic ops by static ones",
            "check-shape-assertions": "Remove the shape assertions that hold, and report those that fail",
            "aggressive-folder": "Compute the ops whose operands are constants",
            "aggressive-simplification": "Remove idle ops, and merge reshapes, transposes and broadcasts",
            "specialize": "Fix the sizes of the inputs, and make the module static and simple",
        }.items()
    },
    "symbol-dce": Pass("transforms.symbol_dce", "Remove unused private symbols"),
    "print-op-stats": Pass("op_stats", "Write the number of ops of each name to standard error"),
    "view-op-graph": Pass("view_op_graph", "Write the functions to standard error as Graphviz text"),
}

_TENSORFLOW_PREFIXES = (
    *("tf-", "tfl-", "tfg-", "tfr-", "tfrt-", "tf2xla-", "tfxla-", "tpu-", "xla-", "quant-", "mhlo-", "stablehlo-"),
    *("convert-", "legalize-", "lower-", "sccp", "loop-invariant-code-motion", "strip-debuginfo", "symbol-privatize"),
)


def passes_module(name: str) -> ModuleType:
    """A module of `irtool.passes`, such as `refine.report`."""
    return import_module(f"irtool.passes.{name}")


def register_pass(
    name: str, *, per_function: bool = False, may_remain: Iterable[str] | str | None = None
) -> Callable[[PassFunction], PassFunction]:
    """Decorates `function(module, *, option=default)`, which flags and pipelines can then run by `name`.

    With `per_function`, it is `function(module, function, *, option=default)`, and is called for each with a body.
    With `may_remain`, such as `["stablehlo", "tf.Print*"]`, it fails if it leaves any other op in a function.
    """
    if not isinstance(name, str) or not name[:1].isalpha() or not name.replace("-", "_").isidentifier():
        raise ValueError('a pass needs a name of letters, digits and dashes: write @register_pass("my-pass")')

    def register(function: PassFunction) -> PassFunction:
        plugins.load_installed()
        summary = (function.__doc__ or "").strip().partition("\n")[0].removesuffix(".")
        remaining = (
            None if may_remain is None else tuple(may_remain.split() if isinstance(may_remain, str) else may_remain)
        )
        runs_on: Literal["module", "functions"] = "functions" if per_function else "module"
        _passes[name] = Pass(_adapted(function, per_function), summary, runs_on=runs_on, may_remain=remaining)
        return function

    return register


def _adapted(user_pass: Callable[..., object], per_function: bool) -> Callable[..., object]:
    """A user's pass, called as a built-in one is."""
    from inspect import signature

    def call(module: ir.Module, /, *function: ir.Operation, **options: object) -> bool:
        outcome = user_pass(module, *function, **options)
        if outcome is None or outcome is module:
            return True
        if not isinstance(outcome, int) and getattr(outcome, "shape", None) != ():  # NumPy's scalars have a shape.
            raise plugins.misbehaved(user_pass, outcome, "edit the module in place, and return whether it changed")
        return bool(outcome)

    def call_for_each(module: ir.Module, functions: Iterable[ir.Operation], /, **options: object) -> bool:
        return sum(call(module, function, **options) for function in functions if ir.has_body(function)) > 0

    parameters = list(signature(user_pass).parameters.values())
    if per_function and len(parameters) < 2:
        raise TypeError("a pass with per_function=True takes the module and then the function")
    run: Callable[..., object] = call_for_each if per_function else call
    vars(run)["__signature__"] = signature(user_pass).replace(
        parameters=parameters[:1] + parameters[1 + per_function :]
    )
    return run


def all_passes() -> dict[str, Pass]:
    plugins.load_installed()
    return dict(_passes)


def find_pass(name: str) -> Pass:
    passes = all_passes()
    if name not in passes:
        hint = missing_pass_hint(name) or suggestion(name, passes)
        raise ir.Error(f"'{name}' does not refer to a registered pass{hint}")
    return passes[name]


def missing_pass_hint(name: str) -> str:
    """The end of a message about an unknown name that looks like one of TensorFlow's passes, and otherwise ""."""
    from difflib import get_close_matches

    is_mistyped = get_close_matches(name, list(all_passes()), n=1, cutoff=0.9)
    if is_mistyped or not name.startswith(_TENSORFLOW_PREFIXES):
        return ""
    return f"; irtool has only some of TensorFlow's passes. Its passes are: {', '.join(sorted(all_passes()))}"


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    return "".join(f"; did you mean '{match}'?" for match in get_close_matches(mistyped, list(known), n=1, cutoff=0.7))
