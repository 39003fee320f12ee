"""`-canonicalize`: fold ops, apply each dialect's patterns, and remove what is dead."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.families import built_in_dialects
from irtool.rewrite.greedy import Driver, PatternSource, Settings
from irtool.rewrite.patterns import all_canonical_patterns, canonical_patterns


def run(
    module: ir.Module,
    roots: Sequence[ir.Operation],
    /,
    *,
    top_down: bool = True,
    region_simplify: str = "normal",
    max_iterations: int = 10,
    max_num_rewrites: int = -1,
    test_convergence: bool = False,
    disable_patterns: tuple[str, ...] = (),
    enable_patterns: tuple[str, ...] = (),
) -> bool:
    """Simplify ops, and fold constants."""
    if region_simplify not in ("disabled", "normal", "aggressive"):
        raise ir.Error(f"option 'region-simplify' takes disabled, normal or aggressive, not '{region_simplify}'")
    settings = Settings(
        top_down=top_down,
        max_sweeps=max_iterations,
        max_rewrites=max_num_rewrites,
        simplifies_blocks=region_simplify != "disabled",
        merges_blocks=region_simplify == "aggressive",
        must_converge=test_convergence,
    )
    return Driver(_chosen_patterns(enable_patterns, disable_patterns), settings).run(roots)


def _chosen_patterns(enabled: Sequence[str], disabled: Sequence[str]) -> PatternSource:
    if not enabled and not disabled:
        return canonical_patterns
    names = {_label(each.name): each.name for each in all_canonical_patterns(sorted(built_in_dialects()))}
    for name in (*enabled, *disabled):
        if _label(name) not in names:
            raise ir.Error(f"no pattern is named '{name}'; the patterns are: {', '.join(sorted(names.values()))}")
    chosen = {*map(_label, enabled or names)} - {*map(_label, disabled)}
    return lambda op: [each for each in canonical_patterns(op) if _label(each.name) in chosen]


def _label(name: str) -> str:
    """TensorFlow's `AddToAddV2` is our `add_to_add_v2`."""
    return name.replace("_", "").lower()
