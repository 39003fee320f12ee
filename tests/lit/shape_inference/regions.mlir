// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>

// A whole constant leaves its island; single elements do not.
// CHECK-LABEL: @islands({{.*}}) -> (tensor<2x4xf32>, tensor<?x?xf32>)
func.func @islands(%x: !any, %static: tensor<2x4xf32>, %dynamic: tensor<?x4xf32>) -> (!any, !any) {
  %r:2 = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Shape"(%static) : (tensor<2x4xf32>) -> tensor<*xi32>
    %1:2 = tf_executor.island wraps "tf.Reshape"(%x, %0#0) : (!any, tensor<*xi32>) -> !any
    %2:2 = tf_executor.island wraps "tf.Shape"(%dynamic) : (tensor<?x4xf32>) -> tensor<*xi32>
    %3:2 = tf_executor.island wraps "tf.Reshape"(%x, %2#0) : (!any, tensor<*xi32>) -> !any
    tf_executor.fetch %1#0, %3#0 : !any, !any
  }
  return %r#0, %r#1 : !any, !any
}

// CHECK-LABEL: @tf1_loop
// CHECK: NextIteration.Source : tensor<2xf32>
// CHECK: tf_executor.Merge {{.*}} -> (tensor<*xf32>,
func.func @tf1_loop(%x: tensor<2xf32>) {
  tf_executor.graph {
    %back:3 = tf_executor.NextIteration.Source : !any
    %merged:3 = tf_executor.Merge %back#0, %back#0 : !any
    %next:2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<2xf32>) -> !any
    tf_executor.NextIteration.Sink[%back#1] %next#0 : !any
    tf_executor.fetch
  }
  return
}

// CHECK-LABEL: @devices({{.*}}) -> tensor<2x3xf32>
func.func @devices(%x: tensor<2x?xf32>) -> !any {
  %0 = "tf_device.cluster"() ({
    %1 = "tf_device.launch"() ({
      %2 = "tf.Neg"(%x) : (tensor<2x?xf32>) -> !any
      tf_device.return %2 : !any
    }) {device = "CPU"} : () -> tensor<?x3xf32>
    tf_device.return %1 : tensor<?x3xf32>
  }) : () -> !any
  return %0 : !any
}
