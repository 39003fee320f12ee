// RUN: tf-opt %s -tf-executor-graph-pruning=ops-to-preserve=tf.Kept -tf-executor-island-coarsening | FileCheck %s
// RUN: tf-opt %s -tf-standard-pipeline=form-clusters | FileCheck --check-prefix=FLAT %s

!v = tensor<4xf32>

// CHECK-LABEL: func @one_island
// CHECK: tf_executor.island wraps "tf.Kept"
// CHECK-NEXT: tf_executor.island {
// CHECK-NEXT: "tf.Exp"
// CHECK-NEXT: "tf.Custom"
// CHECK-NEXT: "tf.Tanh"
// CHECK-NEXT: tf_executor.yield
// FLAT-LABEL: func @one_island
// FLAT-NEXT: "tf_device.launch"() <{device = "gpu"}>
// FLAT-NEXT: "tf.Exp"
// FLAT-NEXT: "tf.Tanh"
// FLAT-NEXT: tf_device.return
// FLAT: "tf.Custom"
func.func @one_island(%x: !v) -> !v {
  %0 = tf_executor.graph {
    %kept = tf_executor.island wraps "tf.Kept"() : () -> ()
    %a, %c0 = tf_executor.island wraps "tf.Exp"(%x) {device = "gpu"} : (!v) -> !v
    %c1 = tf_executor.island wraps "tf.Custom"(%a) : (!v) -> ()
    %unused, %c2 = tf_executor.island wraps "tf.Log"(%a) : (!v) -> !v
    %b, %c3 = tf_executor.island(%c1) wraps "tf.Tanh"(%a) {device = "gpu"} : (!v) -> !v
    tf_executor.fetch %b : !v
  }
  return %0 : !v
}

// Any node of this graph can be fetched.
// CHECK-LABEL: func @main
// CHECK: "tf.Log"
func.func @main(%x: !v) {
  tf_executor.graph {
    %a, %c = tf_executor.island wraps "tf.Log"(%x) : (!v) -> !v
    tf_executor.fetch
  }
  return
}

// FLAT-LABEL: func @passthrough
// FLAT-NEXT: "tf.Sin"(%arg0)
func.func @passthrough(%x: !v) -> !v {
  %0 = "tf.MlirPassthroughOp"(%x) {mlir_module = "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> { %0 = \"tf.Sin\"(%x) : (tensor<4xf32>) -> tensor<4xf32> return %0 : tensor<4xf32> }"} : (!v) -> !v
  return %0 : !v
}
