"""`-stablehlo-refine-arguments`: give `@main` sharper argument types."""

from irtool import ir
from irtool.dialects.stablehlo import make_cast
from irtool.opdefs.conversion import tensor_of
from irtool.shapes.lattice import fits
from irtool.syntax.reader import parse_type

from ..engine.write_back import update_signature


def run(module: ir.Module, *, types: tuple[str, ...] = ()) -> bool:
    """Give the arguments of @main these types, and cast each back to the type that it had."""
    main = module.lookup("main")
    if main is None or main.name != ir.FUNCTION or not ir.has_body(main):
        raise ir.Error("the module has no function @main to refine")
    signature, arguments = parse_type(f"({','.join(types)}) -> ()"), main.body.arguments
    refined = signature.inputs if isinstance(signature, ir.FunctionType) else ()
    if len(refined) != len(arguments):
        raise ir.Error(f"@main has {len(arguments)} arguments, but option 'types' has {len(refined)}")
    changes = {argument: type for argument, type in zip(arguments, refined, strict=True) if type is not argument.type}
    for argument, type in changes.items():
        old, new = tensor_of(argument.type), tensor_of(type)
        if old.dtype != new.dtype or not old.dtype or not fits(new, old) or not make_cast(argument, type):
            raise ir.Error(f"{type} is no refinement of {argument.type}, the type of argument {argument.index}")
    for argument, type in changes.items():
        users, cast_back = [*argument.users], make_cast(argument, argument.type)
        assert cast_back and main.body.first
        cast_back.insert_before(main.body.first)
        argument.replace_uses(cast_back.results[0], users)
        argument.type = type
    update_signature(main, ir.function_type(main).results)
    return bool(changes)
