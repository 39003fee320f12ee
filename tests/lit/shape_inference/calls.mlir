// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!sizes = tensor<2xi32>

// CHECK-LABEL: @main({{.*}}) -> (tensor<2x3xf32>, tensor<2x3xf32>)
func.func @main(%x: tensor<6xf32>) -> (!any, !any) {
  %sizes = "tf.Const"() {value = dense<[2, 3]> : !sizes} : () -> !sizes
  %0:2 = "tf.StatefulPartitionedCall"(%x, %sizes) {f = @reshape, config = "", config_proto = "", executor_type = ""} : (tensor<6xf32>, !sizes) -> (!any, !sizes)
  %1 = "tf.Reshape"(%x, %0#1) : (tensor<6xf32>, !sizes) -> !any
  return %0#0, %1 : !any, !any
}

// Constants go in from a sole caller, and come back out.
// CHECK-LABEL: @reshape(%arg0: tensor<6xf32>, %arg1: tensor<2xi32>) -> (tensor<2x3xf32>, tensor<2xi32>)
func.func private @reshape(%x: !any, %sizes: !sizes) -> (!any, !sizes) {
  %0 = "tf.Reshape"(%x, %sizes) : (!any, !sizes) -> !any
  return %0, %sizes : !any, !sizes
}

// CHECK-LABEL: @callers({{.*}}) -> (tensor<2xf32>, tensor<2xf32>, tensor<*xf32>, tensor<*xf32>)
func.func @callers(%a: tensor<2xf32>, %b: tensor<3xf32>) -> (!any, !any, !any, !any) {
  %0 = "tf.LegacyCall"(%a) {f = @agreed} : (tensor<2xf32>) -> !any
  %1 = "tf.LegacyCall"(%a) {f = @agreed} : (tensor<2xf32>) -> !any
  %2 = "tf.LegacyCall"(%a) {f = @disputed} : (tensor<2xf32>) -> !any
  %3 = "tf.LegacyCall"(%b) {f = @disputed} : (tensor<3xf32>) -> !any
  return %0, %1, %2, %3 : !any, !any, !any, !any
}

// CHECK-LABEL: @agreed(%arg0: tensor<2xf32>)
func.func private @agreed(%x: !any) -> !any {
  return %x : !any
}

// CHECK-LABEL: @disputed(%arg0: tensor<*xf32>)
func.func private @disputed(%x: !any) -> !any {
  return %x : !any
}

// The two calls agree at first, and then only one operand is refined.
func.func @agreement_ends(%a: !any, %b: tensor<3xf32>) {
  %0 = "tf.LegacyCall"(%a) {f = @once_agreed} : (!any) -> !any
  %1 = "tf.Abs"(%b) : (tensor<3xf32>) -> !any
  %2 = "tf.LegacyCall"(%1) {f = @once_agreed} : (!any) -> !any
  return
}

// CHECK-LABEL: func.func private @once_agreed(%arg0: tensor<*xf32>)
func.func private @once_agreed(%x: !any) -> !any {
  return %x : !any
}

// CHECK-LABEL: @tpu_call({{.*}}) -> tensor<2xf32>
func.func @tpu_call(%x: tensor<2xf32>, %device: tensor<?xi32>) -> !any {
  %0 = "tf.TPUPartitionedCall"(%x, %device) {f = @on_tpu} : (tensor<2xf32>, tensor<?xi32>) -> !any
  return %0 : !any
}

func.func private @on_tpu(%x: !any) -> !any {
  return %x : !any
}

// CHECK-LABEL: @only_results_pass({{.*}}) -> (tensor<*xf32>, tensor<4xf32>, tensor<*xf32>, tensor<4xf32>)
func.func @only_results_pass(%x: !any, %y: tensor<2xf32>) -> (!any, !any, !any, !any) {
  %0:2 = call @later(%x) : (!any) -> (!any, !any)
  %1:2 = "tf_device.cluster_func"(%y) {func = @later} : (tensor<2xf32>) -> (!any, !any)
  return %0#0, %0#1, %1#0, %1#1 : !any, !any, !any, !any
}

func.func private @later(%x: !any) -> (!any, !any) {
  %0 = "tf.Const"() {value = dense<0.5> : tensor<4xf32>} : () -> !any
  return %x, %0 : !any, !any
}

// CHECK-LABEL: @remote({{.*}}) -> tensor<5xf32>
func.func @remote(%target: tensor<!tf_type.string>, %x: tensor<5xf32>) -> tensor<*xf32> {
  %0 = "tf.RemoteCall"(%target, %x) {f = @run_remotely} : (tensor<!tf_type.string>, tensor<5xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @run_remotely(%arg0: tensor<5xf32>)
func.func private @run_remotely(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}
