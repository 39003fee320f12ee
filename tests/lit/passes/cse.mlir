// RUN: tf-opt %s -cse -tf-optimize | FileCheck %s

!v = tensor<4xf32>
!r = tensor<!tf_type.resource<!v>>

// CHECK-LABEL: func @pure_ops_and_reads
// CHECK-NEXT: %[[BEFORE:.*]] = "tf.ReadVariableOp"
// CHECK-NEXT: %[[PRODUCT:.*]] = "tf.Mul"(%[[BEFORE]], %arg1)
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: %[[AFTER:.*]] = "tf.ReadVariableOp"
// CHECK-NEXT: return %[[PRODUCT]], %[[PRODUCT]], %[[AFTER]]
func.func @pure_ops_and_reads(%r: !r, %x: !v) -> (!v, !v, !v) {
  %0 = "tf.ReadVariableOp"(%r) : (!r) -> !v
  %1 = "tf.ReadVariableOp"(%r) : (!r) -> !v
  %2 = "tf.Mul"(%0, %x) : (!v, !v) -> !v
  "tf.AssignVariableOp"(%r, %x) : (!r, !v) -> ()
  %3 = "tf.Mul"(%x, %1) : (!v, !v) -> !v
  %4 = "tf.ReadVariableOp"(%r) : (!r) -> !v
  return %2, %3, %4 : !v, !v, !v
}

// Neither branch runs before the other.
// CHECK-LABEL: func @sibling_regions
// CHECK-COUNT-2: "tf.Exp"
func.func @sibling_regions(%p: tensor<i1>, %x: !v) -> !v {
  %0 = "tf.IfRegion"(%p) ({
    %1 = "tf.Exp"(%x) : (!v) -> !v
    "tf.Yield"(%1) : (!v) -> ()
  }, {
    %1 = "tf.Exp"(%x) : (!v) -> !v
    "tf.Yield"(%1) : (!v) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !v
  return %0 : !v
}

// CHECK-LABEL: func @scaled_convolution
// CHECK-NEXT: %[[WEIGHTS:.*]] = "tf.Const"(){{.*}}3.000000e+00, 8.000000e+00
// CHECK-NEXT: "tf.Conv2D"(%arg0, %[[WEIGHTS]])
// CHECK-NEXT: return
func.func @scaled_convolution(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x2xf32> {
  %w = arith.constant dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>
  %scale = arith.constant dense<[3.0, 4.0]> : tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x4x4x1xf32>, tensor<1x1x1x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Mul"(%0, %scale) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return %1 : tensor<1x4x4x2xf32>
}
