"""The keys under which a function's callers give its arguments and get its results."""

from irtool import ir
from irtool.analysis.inputs import argument_attributes
from irtool.opdefs.conversion import plain_value


def input_keys(function: ir.Operation) -> list[str | None]:
    return [_stated_key(argument_attributes(function, argument.index)) for argument in function.body.arguments]


def output_keys(function: ir.Operation) -> list[str | None]:
    """A SavedModel's key, the path in JAX's tree of results, or the node that is fetched."""
    count = len(ir.function_type(function).results)
    listed = function.attributes.get("res_attrs")
    dictionaries = listed.items if isinstance(listed, ir.ArrayAttr) and len(listed.items) == count else [None] * count
    fetches = _fetches(function)
    if len(fetches) != count:
        fetches = [""] * count
    return [_stated_key(attributes) or fetch or None for attributes, fetch in zip(dictionaries, fetches, strict=True)]


def _stated_key(attributes: ir.Attribute | None) -> str | None:
    if not isinstance(attributes, ir.DictAttr):
        return None
    path = attributes.get("tf_saved_model.index_path")
    if isinstance(path, ir.ArrayAttr) and path.items:
        return ".".join(str(plain_value(step)) for step in path.items)
    info = attributes.get("jax.result_info")
    return info.value if isinstance(info, ir.StringAttr) else None


def _fetches(function: ir.Operation) -> list[str]:
    """TensorFlow makes up a node named `..._RetVal` for each result of a traced function, which is nobody's key."""
    entry = function.attributes.get("tf.entry_function")
    listed = entry.get("outputs") if isinstance(entry, ir.DictAttr) else None
    names = listed.value.split(",") if isinstance(listed, ir.StringAttr) else []
    return ["" if "_RetVal" in name else name.removesuffix(":0") for name in names]
