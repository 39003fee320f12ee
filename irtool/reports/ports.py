"""The keys under which a function's callers give its arguments and get its results."""

from irtool import ir
from irtool.opdefs.conversion import plain_value
from irtool.structure.queries import entry_tensors, unwrapped
from irtool.syntax.locations import node_name


def input_keys(function: ir.Operation) -> list[str | None]:
    return signature_keys(function, "arg_attrs", len(function.body.arguments))


def output_keys(function: ir.Operation) -> list[str | None]:
    """A SavedModel's key, the path in JAX's tree of results, or the node that is fetched."""
    count = len(ir.function_type(function).results)
    paths = _port_attribute(function, "res_attrs", "jax.result_info", count)
    fetches = _fetches(function)
    if len(fetches) != count:
        fetches = [""] * count
    return [
        key or (path.value if isinstance(path, ir.StringAttr) else fetch) or None
        for key, path, fetch in zip(signature_keys(function, "res_attrs", count), paths, fetches, strict=True)
    ]


def signature_keys(function: ir.Operation, side: str, count: int) -> list[str | None]:
    """The key in a SavedModel's signature of each argument or result. `side` is `arg_attrs` or `res_attrs`."""
    return [
        ".".join(str(plain_value(step)) for step in path.items) or None if isinstance(path, ir.ArrayAttr) else None
        for path in _port_attribute(function, side, "tf_saved_model.index_path", count)
    ]


def _port_attribute(function: ir.Operation, side: str, name: str, count: int) -> list[ir.Attribute | None]:
    listed = function.attributes.get(side)
    if not isinstance(listed, ir.ArrayAttr) or len(listed.items) != count:
        return [None] * count
    return [each.get(name) if isinstance(each, ir.DictAttr) else None for each in listed.items]


def _fetches(function: ir.Operation) -> list[str]:
    """TensorFlow makes up a node named `..._RetVal` for each result of a traced function, which is nobody's key."""
    return ["" if "_RetVal" in name else name.removesuffix(":0") for name in entry_tensors(function, "outputs")]


def tensor_name(module: ir.Module, value: ir.Value) -> str | None:
    """The name of the node that gives the value, with `:1` and so on for an output after the first."""
    value = unwrapped(value)
    name = node_name(module, value.owner) if isinstance(value.owner, ir.Operation) else None
    return f"{name}:{value.index}" if name and value.index else name
