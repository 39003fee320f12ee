"""Small GraphDefs and SavedModels, as text."""

from google.protobuf import text_format

from irtool.formats.graphdef.messages import new_message
from irtool.syntax.locations import node_name

FLOAT = "type: DT_FLOAT"


def node(name, op, *inputs, field="node", **attributes):
    parts = [f'input: "{each}"' for each in inputs]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'{field} {{ name: "{name}" op: "{op}" {" ".join(parts)} }}\n'


def shape(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def constant(dtype, sizes, content):
    return node(
        "c",
        "Const",
        dtype=f"type: {dtype}",
        value=f"tensor {{ dtype: {dtype} tensor_shape {{ {shape(*sizes)} }} {content} }}",
    )


def function(name, inputs, outputs, *nodes):
    """`inputs` maps names to dtypes, and `outputs` maps references to dtypes."""
    ports = [f'input_arg {{ name: "{key}" type: {dtype} }}' for key, dtype in inputs.items()]
    ports += [f'output_arg {{ name: "r{index}" type: {dtype} }}' for index, dtype in enumerate(outputs.values())]
    returned = [f'ret {{ key: "r{index}" value: "{reference}" }}' for index, reference in enumerate(outputs)]
    body = "".join(nodes).replace("node {", "node_def {")
    return f'function {{ signature {{ name: "{name}" {" ".join(ports)} }}\n{body} {" ".join(returned)} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }}"


X = node("x", "Placeholder", dtype=FLOAT)


def placeholder(name, *sizes):
    return node(name, "Placeholder", dtype=FLOAT, shape=f"shape {{ {shape(*sizes)} }}")


def meta_graph(graph, inputs=None, outputs=None, tags=("serve",)):
    """`inputs` and `outputs` map keys to the names of tensors, or to the whole text of a TensorInfo."""
    ends = [
        f'{side} {{ key: "{key}" value {{ {info if "{" in info else f"name: {info!r}"} }} }}'
        for side, infos in (("inputs", inputs or {}), ("outputs", outputs or {}))
        for key, info in infos.items()
    ]
    signature = f'signature_def {{ key: "serving_default" value {{ {" ".join(ends)} }} }}' if ends else ""
    return f"meta_info_def {{ tags: {list(tags)} }} graph_def {{ {graph} }} {signature}"


def saved_model(*parts, **options):
    return f"meta_graphs {{ {meta_graph(*parts, **options)} }}"


def op_named(module, name):
    return next(op for op in module.walk() if op.name.startswith("tf.") and node_name(module, op) == name)


def result_types(module, name):
    return [str(result.type) for result in op_named(module, name).results]


def binary(text, kind="GraphDef"):
    return text_format.Parse(text, new_message(kind)).SerializeToString(deterministic=True)
