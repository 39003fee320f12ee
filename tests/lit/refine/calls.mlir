// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @each_call_its_own({{.*}}) -> (tensor<2x4xf32>, tensor<5x4xf32>)
func.func @each_call_its_own(%a: tensor<2x4xf32>, %b: tensor<5x4xf32>) -> (!any, !any) {
  %0 = "tf.PartitionedCall"(%a) {f = @shared} : (tensor<2x4xf32>) -> !any
  %1 = "tf.LegacyCall"(%b) {f = @shared} : (tensor<5x4xf32>) -> !any
  return %0, %1 : !any, !any
}

// CHECK-LABEL: @shared(%arg0: tensor<?x4xf32>) -> tensor<?x4xf32>
func.func private @shared(%x: !any) -> !any {
  %0 = "tf.Tanh"(%x) : (!any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @calls_a_public_function({{.*}}) -> tensor<3xf32>
func.func @calls_a_public_function(%a: tensor<3xf32>) -> !any {
  %t = "tf.Tanh"(%a) : (tensor<3xf32>) -> !any
  // CHECK: "tf.Cast"{{.*}} (tensor<3xf32>) -> tensor<*xf32>
  // CHECK: call @public({{.*}}) : (tensor<*xf32>) -> tensor<*xf32>
  %0 = func.call @public(%t) : (!any) -> !any
  return %0 : !any
}

// CHECK-LABEL: func.func @public(%arg0: tensor<*xf32>) -> tensor<*xf32>
func.func @public(%x: !any) -> !any {
  %0 = "tf.Tanh"(%x) : (!any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @values_through_calls({{.*}}) -> (tensor<2x4xf32>, tensor<7xf32>)
func.func @values_through_calls(%a: tensor<2x4xf32>, %b: tensor<7xf32>, %v: tensor<f32>) -> (!any, !any) {
  %s = "tf.PartitionedCall"(%a) {f = @shape} : (tensor<2x4xf32>) -> tensor<*xi32>
  %t = "tf.PartitionedCall"(%b) {f = @shape} : (tensor<7xf32>) -> tensor<*xi32>
  %0 = "tf.Fill"(%s, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  %1 = "tf.Fill"(%t, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  return %0, %1 : !any, !any
}

func.func private @shape(%x: !any) -> tensor<*xi32> {
  %0 = "tf.Shape"(%x) : (!any) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}

// CHECK-LABEL: @recursion({{.*}}) -> tensor<?x4xf32>
func.func @recursion(%p: tensor<i1>, %a: tensor<2x4xf32>) -> !any {
  %0 = "tf.PartitionedCall"(%p, %a) {f = @doubling} : (tensor<i1>, tensor<2x4xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @doubling(%arg0: tensor<i1>, %arg1: tensor<?x4xf32>) -> tensor<?x4xf32>
func.func private @doubling(%p: tensor<i1>, %x: !any) -> !any {
  %r = "tf.IfRegion"(%p) ({
    %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %twice = "tf.ConcatV2"(%x, %x, %axis) : (!any, !any, tensor<i32>) -> !any
    %deeper = "tf.PartitionedCall"(%p, %twice) {f = @doubling} : (tensor<i1>, !any) -> !any
    "tf.Yield"(%deeper) : (!any) -> ()
  }, {
    "tf.Yield"(%x) : (!any) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  return %r : !any
}

// CHECK-LABEL: @bodiless({{.*}}) -> tensor<?x9xf32>
func.func @bodiless(%a: tensor<2x4xf32>) -> !any {
  %0 = "tf.PartitionedCall"(%a) {f = @elsewhere} : (tensor<2x4xf32>) -> !any
  return %0 : !any
}

// CHECK: func.func private @elsewhere(tensor<*xf32>) -> tensor<?x9xf32>
func.func private @elsewhere(!any) -> tensor<?x9xf32>
