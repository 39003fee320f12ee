"""Write irtool/dialects/tf/without_xla_kernel.tsv from TensorFlow: the ops that run on a CPU, but not under XLA."""

import tensorflow as tf
from tensorflow.python.framework.kernels import get_all_registered_kernels

from irtool.dialects.tf.serving import WITHOUT_XLA_KERNEL

if __name__ == "__main__":
    tf.function(tf.square, jit_compile=True)(tf.constant(1))  # XLA registers its kernels on first use.
    kernels = get_all_registered_kernels().kernel
    on_cpu = {kernel.op for kernel in kernels if kernel.device_type == "CPU"}
    under_xla = {kernel.op for kernel in kernels if kernel.device_type.endswith("_JIT")}
    assert under_xla
    with open(WITHOUT_XLA_KERNEL.path, "w") as table:
        print(f"# Written by tools/generate_xla_kernels.py from TensorFlow {tf.__version__}.", file=table)
        table.writelines(f"tf.{op}\n" for op in sorted(on_cpu - under_xla))
