// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

// TensorFlow's verifier refuses each of these ops unless an operand is cast.

!any = tensor<*xf32>

func.func @calls_with_two_ranks(%a: tensor<2x3xf32>, %b: tensor<1x2x3xf32>, %row: tensor<1x1x3xf32>) -> (!any, !any) {
  %0 = "tf.PartitionedCall"(%a, %row) {f = @stretches} : (tensor<2x3xf32>, tensor<1x1x3xf32>) -> !any
  %1 = "tf.PartitionedCall"(%b, %row) {f = @stretches} : (tensor<1x2x3xf32>, tensor<1x1x3xf32>) -> !any
  return %0, %1 : !any, !any
}

// CHECK-LABEL: private @stretches
// CHECK: "tf.AddV2"{{.*}} : (tensor<*xf32>, tensor<1x?x3xf32>) -> tensor<1x2x3xf32>
func.func private @stretches(%x: !any, %row: !any) -> !any {
  %r = "tf.AddV2"(%x, %row) : (!any, !any) -> !any
  return %r : !any
}

// CHECK-LABEL: @slices_in_a_branch
// CHECK: "tf.Slice"{{.*}} : (tensor<4x9xf32>, {{.*}}) -> tensor<4x8xf32>
func.func @slices_in_a_branch(%p: tensor<i1>, %x: tensor<4x?xf32>, %w: tensor<8x2xf32>) -> !any {
  %r = "tf.IfRegion"(%p) ({
    %begin = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
    %size = "tf.Const"() {value = dense<-1> : tensor<2xi32>} : () -> tensor<2xi32>
    %rest = "tf.Slice"(%x, %begin, %size) : (tensor<4x?xf32>, tensor<2xi32>, tensor<2xi32>) -> !any
    %product = "tf.MatMul"(%rest, %w) : (!any, tensor<8x2xf32>) -> !any
    "tf.Yield"(%product) : (!any) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<4x?xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  return %r : !any
}

// CHECK-LABEL: @quantizes_in_a_branch
// CHECK: "tf.FakeQuantWithMinMaxVarsPerChannel"{{.*}} : (tensor<2x6xf32>, tensor<6xf32>, tensor<6xf32>)
func.func @quantizes_in_a_branch(%p: tensor<i1>, %x: tensor<2x6xf32>, %limit: tensor<?xf32>) -> !any {
  %r = "tf.IfRegion"(%p) ({
    %y = "tf.Tanh"(%x) : (tensor<2x6xf32>) -> !any
    %q = "tf.FakeQuantWithMinMaxVarsPerChannel"(%y, %limit, %limit) : (!any, tensor<?xf32>, tensor<?xf32>) -> !any
    "tf.Yield"(%q) : (!any) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<2x6xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  return %r : !any
}
