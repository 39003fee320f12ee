"""The child process of a measurement: `worker.py ENGINE PIPELINE FILE...` prints each file's seconds.

With several files, the first only warms the engine up. Each file is seen once, so nothing cached for it can count.
"""

import sys
import time
from collections.abc import Callable


def load(engine: str) -> Callable[[str, str], str]:
    if engine == "irtool":
        import irtool

        return irtool.run_pass_pipeline
    import tensorflow as tf

    def run_pass_pipeline(text: str, pipeline: str) -> str:
        try:
            # The alias makes TensorFlow load the `tensor` dialect.
            return str(tf.mlir.experimental.run_pass_pipeline("!x = !shape.shape\n" + text, pipeline))
        except tf.errors.InvalidArgumentError:
            if "expected-error" not in text:
                raise
            return ""

    return run_pass_pipeline


def main(engine: str, pipeline: str, *paths: str) -> None:
    run_pass_pipeline = load(engine)
    for path in paths:
        with open(path, encoding="utf-8") as file:
            text = file.read()
        start = time.perf_counter()
        run_pass_pipeline(text, pipeline)
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
