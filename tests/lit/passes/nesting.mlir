// RUN: tf-opt %s -pass-pipeline='builtin.module(builtin.module(symbol-dce), func.func(tf-executor-to-functional-conversion))' | FileCheck %s
// RUN: not tf-opt %s -pass-pipeline='tf-tpu-bridge' 2>&1 | FileCheck --check-prefix=LACKING %s

// LACKING: 'tf-tpu-bridge' does not refer to a registered pass; irtool has only some of TensorFlow's passes. Its passes are: {{.*}}symbol-dce

// CHECK-LABEL: func.func private @outer()
// CHECK-NEXT: return
func.func private @outer() {
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}

// CHECK-LABEL: module @inner
// CHECK-NEXT: func.func nested @named_from_outside()
// CHECK-NEXT: func.func @main()
// CHECK-NEXT: tf_executor.graph
module @inner {
  func.func private @unused()
  func.func nested @named_from_outside()
  func.func @main() {
    tf_executor.graph {
      tf_executor.fetch
    }
    return
  }
}
