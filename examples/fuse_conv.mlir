// RUN: tf-opt %s --load %S/fuse_conv.py -fuse-conv | FileCheck %s

// CHECK-LABEL: func @layer
// CHECK-NEXT: %[[Y:.*]] = "tf._FusedConv2D"(%arg0, %arg1, %arg2) {{.*}}fused_ops = ["BiasAdd", "Relu"]{{.*}} -> tensor<?x6x6x16xf32>
// CHECK-NEXT: return %[[Y]]
func.func @layer(%x: tensor<?x8x8x3xf32>, %w: tensor<3x3x3x16xf32>, %b: tensor<16xf32>) -> tensor<?x6x6x16xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<?x8x8x3xf32>, tensor<3x3x3x16xf32>) -> tensor<?x6x6x16xf32>
  %1 = "tf.BiasAdd"(%0, %b) : (tensor<?x6x6x16xf32>, tensor<16xf32>) -> tensor<?x6x6x16xf32>
  %2 = "tf.Relu"(%1) : (tensor<?x6x6x16xf32>) -> tensor<?x6x6x16xf32>
  return %2 : tensor<?x6x6x16xf32>
}
