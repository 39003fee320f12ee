// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @one_cast_for_all_foreign_users
// CHECK-NEXT: %0 = "tf.Abs"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: %1 = "tf.Cast"(%0) <{Truncate = false}> : (tensor<2xf32>) -> tensor<*xf32>
// CHECK-NEXT: "tf_device.cluster_func"(%1, %1)
// CHECK-NEXT: return %0
func.func @one_cast_for_all_foreign_users(%x: tensor<2xf32>) -> !any {
  %0 = "tf.Abs"(%x) : (tensor<2xf32>) -> !any
  "tf_device.cluster_func"(%0, %0) {func = @sink} : (!any, !any) -> ()
  return %0 : !any
}

// CHECK-LABEL: @strings_are_never_cast
// CHECK-NEXT: "tf.Identity"(%arg0) : (tensor<2x!tf_type.string>) -> tensor<*x!tf_type.string>
func.func @strings_are_never_cast(%x: tensor<2x!tf_type.string>) {
  %0 = "tf.Identity"(%x) : (tensor<2x!tf_type.string>) -> tensor<*x!tf_type.string>
  "tf_device.cluster_func"(%0) {func = @string_sink} : (tensor<*x!tf_type.string>) -> ()
  return
}

// CHECK-LABEL: @arithmetic_is_refined
// CHECK: arith.mulf %0, %0 : tensor<2xf32>
func.func @arithmetic_is_refined(%x: tensor<2xf32>) -> !any {
  %0 = "tf.Abs"(%x) : (tensor<2xf32>) -> !any
  %1 = arith.mulf %0, %0 : !any
  return %1 : !any
}

// CHECK-LABEL: @used_and_unused_casts
// CHECK-NEXT: (tensor<2xf32>) -> tensor<2xi32>
// CHECK-NEXT: (tensor<2xf32>) -> tensor<*xi32>
func.func @used_and_unused_casts(%x: tensor<2xf32>) {
  %0 = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<*xi32>
  %1 = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<*xi32>
  "tf.Mystery"(%0) : (tensor<*xi32>) -> ()
  return
}

// CHECK-LABEL: @returned_casts
// CHECK-NEXT: %0 = "tf.Cast"(%arg0) <{Truncate = false}> : (tensor<2xf32>) -> tensor<2xf16>
// CHECK-NEXT: return %arg0, %arg0, %0
func.func @returned_casts(%x: tensor<2xf32>) -> (!any, !any, tensor<*xf16>) {
  %0 = "tf.Cast"(%x) : (tensor<2xf32>) -> !any
  %1 = tensor.cast %x : tensor<2xf32> to !any
  %2 = "tf.Cast"(%x) : (tensor<2xf32>) -> tensor<*xf16>
  return %0, %1, %2 : !any, !any, tensor<*xf16>
}

func.func private @sink(%a: !any, %b: !any) {
  return
}

func.func private @string_sink(%a: tensor<*x!tf_type.string>) {
  return
}
