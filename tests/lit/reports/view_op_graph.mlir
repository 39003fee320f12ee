// RUN: tf-opt %s -refine-shapes -view-op-graph -o %t 2>&1 | FileCheck %s
// RUN: not tf-opt %s -view-op-graph=function=other 2>&1 | FileCheck %s --check-prefix=MISSING

// CHECK:      digraph
// CHECK:      label="@main"
// CHECK:      [[TANH:n[0-9]+]] [label="tf.Tanh\nquote\" &amp; \\N"]
// CHECK-NEXT: -> [[TANH]] [label=" 2x3xf32"]
// CHECK:      [[BLEND:n[0-9]+]] [label="tf.Blend"]
// CHECK-NEXT: [[TANH]] -> [[BLEND]] [label=" 2x3xf32"]
// CHECK:      [[BLEND]] -> {{.*}} [label=" *xf32", {{.*}}style=dashed
// MISSING:    error: no function is named 'other'
func.func @main(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %r = tf_executor.graph {
    %t, %c0 = tf_executor.island wraps "tf.Tanh"(%x) : (tensor<2x3xf32>) -> tensor<*xf32> loc("quote\22 & \\N")
    %b, %c1 = tf_executor.island wraps "tf.Blend"(%t) : (tensor<*xf32>) -> tensor<*xf32>
    tf_executor.fetch %b : tensor<*xf32>
  }
  return %r : tensor<*xf32>
}
