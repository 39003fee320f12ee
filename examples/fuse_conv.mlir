// RUN: tf-opt %s --load %S/fuse_conv.py -fuse-conv | FileCheck %s

// CHECK:       module {
// CHECK-LABEL:   func.func @layer(
// CHECK-SAME:      %[[ARG0:[^ ]+]]: tensor<?x8x8x3xf32>, %[[ARG1:[^ ]+]]: tensor<3x3x3x16xf32>, %[[ARG2:[^ ]+]]: tensor<16xf32>) -> tensor<?x6x6x16xf32> {
// CHECK-NEXT:      %[[FUSED_CONV2D:[^ ]+]] = "tf._FusedConv2D"(%[[ARG0]], %[[ARG1]], %[[ARG2]]) <{fused_ops = ["BiasAdd", "Relu"], num_args = 1 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 0>, padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<?x8x8x3xf32>, tensor<3x3x3x16xf32>, tensor<16xf32>) -> tensor<?x6x6x16xf32>
// CHECK-NEXT:      return %[[FUSED_CONV2D]] : tensor<?x6x6x16xf32>
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @layer(%x: tensor<?x8x8x3xf32>, %w: tensor<3x3x3x16xf32>, %b: tensor<16xf32>) -> tensor<?x6x6x16xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<?x8x8x3xf32>, tensor<3x3x3x16xf32>) -> tensor<?x6x6x16xf32>
  %1 = "tf.BiasAdd"(%0, %b) : (tensor<?x6x6x16xf32>, tensor<16xf32>) -> tensor<?x6x6x16xf32>
  %2 = "tf.Relu"(%1) : (tensor<?x6x6x16xf32>) -> tensor<?x6x6x16xf32>
  return %2 : tensor<?x6x6x16xf32>
}
