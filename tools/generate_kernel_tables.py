"""Write the two tables in irtool/dialects/tf that say which kernels TensorFlow has, on a CPU and under XLA."""

from collections import defaultdict
from collections.abc import Iterable

import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.framework.kernels import get_all_registered_kernels

from irtool.dialects.tf.ops.cpu_kernels import ANY_DTYPE, CPU_KERNELS
from irtool.dialects.tf.serving import WITHOUT_XLA_KERNEL
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.opdefs.op_table import OpTable

# The debugger's kernels publish what they see, and that of ApproxTopK works only under XLA.
UNFOLDED_PREFIXES = ("ApproxTopK", "Copy", "DebugNanCount", "DebugNumericSummary")


def write(table: OpTable, rows: Iterable[str]) -> None:
    with open(table.path, "w") as file:
        print(f"# Written by tools/generate_kernel_tables.py from TensorFlow {tf.__version__}.", file=file)
        file.writelines(f"tf.{row}\n" for row in sorted(rows))


def folding_rows(kernels: Iterable) -> list[str]:
    dtypes_by_op = defaultdict(set)
    for kernel in kernels:
        definition = op_def_registry.get(kernel.op)
        if definition is None or definition.is_stateful or definition.HasField("deprecation"):
            continue
        if (
            kernel.device_type in ("CPU", "DEFAULT")
            and not kernel.label
            and not kernel.op.startswith(UNFOLDED_PREFIXES)
        ):
            numbers = [n for each in kernel.constraint if each.name == "T" for n in each.allowed_values.list.type]
            dtypes_by_op[kernel.op].update([DTYPES_BY_NUMBER[number] for number in numbers] or [ANY_DTYPE])
    return [
        f"{op}\t{ANY_DTYPE if ANY_DTYPE in found else ' '.join(sorted(found))}" for op, found in dtypes_by_op.items()
    ]


if __name__ == "__main__":
    tf.function(tf.square, jit_compile=True)(tf.constant(1))  # XLA registers its kernels on first use.
    kernels = get_all_registered_kernels().kernel
    on_cpu = {kernel.op for kernel in kernels if kernel.device_type == "CPU"}
    under_xla = {kernel.op for kernel in kernels if kernel.device_type.endswith("_JIT")}
    assert under_xla
    write(WITHOUT_XLA_KERNEL, on_cpu - under_xla)
    write(CPU_KERNELS, folding_rows(kernels))
