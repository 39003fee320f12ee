// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @chain({{.*}}) -> tensor<4x7xf32>
func.func @chain(%a: tensor<4x3xf32>, %b: tensor<3x7xf32>) -> !any {
  %0 = "tf.MatMul"(%a, %b) {transpose_a = false, transpose_b = false} : (tensor<4x3xf32>, tensor<3x7xf32>) -> !any
  %1 = "tf.Tanh"(%0) : (!any) -> !any
  return %1 : !any
}

// TensorFlow's shape function fails when an attribute that it reads is left out.
// CHECK-LABEL: @omitted_attribute({{.*}}) -> tensor<*xf32>
func.func @omitted_attribute(%a: tensor<4x3xf32>, %b: tensor<3x7xf32>) -> !any {
  %0 = "tf.MatMul"(%a, %b) : (tensor<4x3xf32>, tensor<3x7xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @native_op_takes_defaults({{.*}}) -> tensor<1x6x6x5xf32>
func.func @native_op_takes_defaults(%a: tensor<1x8x8x2xf32>, %b: tensor<3x3x2x5xf32>) -> !any {
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x8x8x2xf32>, tensor<3x3x2x5xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @contradiction_is_silent({{.*}}) -> tensor<*xf32>
func.func @contradiction_is_silent(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) -> !any {
  %0 = "tf.Identity"(%a) : (tensor<2x3xf32>) -> !any
  %1 = "tf.MatMul"(%0, %b) : (!any, tensor<4x5xf32>) -> !any
  return %1 : !any
}

// CHECK-LABEL: @declared_sizes_merge({{.*}}) -> (tensor<2x3xf32>, tensor<2x3xf32>)
func.func @declared_sizes_merge(%a: tensor<2x?xf32>, %b: tensor<?x3xf32>) -> (tensor<?x3xf32>, !any) {
  %0 = "tf.Identity"(%a) : (tensor<2x?xf32>) -> tensor<?x3xf32>
  %1 = "tf.TanhGrad"(%a, %b) : (tensor<2x?xf32>, tensor<?x3xf32>) -> !any
  return %0, %1 : tensor<?x3xf32>, !any
}

// CHECK-LABEL: @zeros_like_copies_its_operand({{.*}}) -> tensor<?x?xf32>
func.func @zeros_like_copies_its_operand(%a: tensor<?x?xf32>) -> tensor<5x?xf32> {
  %0 = "tf.ZerosLike"(%a) : (tensor<?x?xf32>) -> tensor<5x?xf32>
  return %0 : tensor<5x?xf32>
}

// CHECK-LABEL: @ref({{.*}}) -> tensor<6xf32>
func.func @ref(%a: tensor<6x!tf_type.f32ref>) -> !any {
  %0 = "tf.AddV2"(%a, %a) : (tensor<6x!tf_type.f32ref>, tensor<6x!tf_type.f32ref>) -> !any
  return %0 : !any
}

// Only shape functions look at the attribute, and Identity has none.
// CHECK-LABEL: @output_shapes({{.*}}) -> (tensor<2x9xf32>, tensor<*xf32>)
func.func @output_shapes(%a: !any {tf._output_shapes = [#tf_type.shape<2x9>]}) -> (!any, !any) {
  %0 = "tf.Sub"(%a, %a) : (!any, !any) -> !any
  %1 = "tf.Identity"(%a) : (!any) -> !any
  return %0, %1 : !any, !any
}

// CHECK-LABEL: @unknown_op
// CHECK: "tf.Mystery"(%0) : (tensor<2xf32>) -> tensor<*xf32>
func.func @unknown_op(%a: tensor<2xf32>) -> !any {
  %0 = "tf.Abs"(%a) : (tensor<2xf32>) -> !any
  %1 = "tf.Mystery"(%0) : (!any) -> !any
  return %1 : !any
}

// CHECK-LABEL: @onednn({{.*}}) -> (tensor<2x?x3x5xf32>, tensor<2x8x8x?xf32>)
func.func @onednn(%image: tensor<2x8x8x3xf32>, %filter: tensor<?x?x3x?xf32>, %open: tensor<2x?x3x5xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %sizes = "tf.Shape"(%open) : (tensor<2x?x3x5xf32>) -> tensor<4xi32>
  %0 = "tf._MklNativeConv2DBackpropFilter"(%image, %sizes, %image) {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<2x8x8x3xf32>, tensor<4xi32>, tensor<2x8x8x3xf32>) -> tensor<*xf32>
  %1 = "tf._MklNativeConv2D"(%image, %filter) {T = f32, data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<2x8x8x3xf32>, tensor<?x?x3x?xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}
