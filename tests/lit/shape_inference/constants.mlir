// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!ints = tensor<*xi32>

// CHECK-LABEL: @kernels_fold({{.*}}) -> tensor<6x8xf32>
func.func @kernels_fold(%x: !any, %like: tensor<3x4xf32>) -> !any {
  %0 = "tf.Shape"(%like) : (tensor<3x4xf32>) -> !ints
  %1 = "tf.AddV2"(%0, %0) : (!ints, !ints) -> !ints
  %2 = "tf.Identity"(%1) : (!ints) -> !ints
  %3 = "tf.Reshape"(%x, %2) : (!any, !ints) -> !any
  return %3 : !any
}

// CHECK-LABEL: @same_type_ops_do_not_fold({{.*}}) -> tensor<?x?xf32>
func.func @same_type_ops_do_not_fold(%x: !any, %like: tensor<3x4xf32>) -> !any {
  %0 = "tf.Shape"(%like) : (tensor<3x4xf32>) -> !ints
  %1 = "tf.Abs"(%0) : (!ints) -> !ints
  %2 = "tf.Reshape"(%x, %1) : (!any, !ints) -> !any
  return %2 : !any
}

// CHECK-LABEL: @slice_of_shape({{.*}}) -> tensor<?x4xf32>
func.func @slice_of_shape(%x: !any, %like: tensor<?x4xf32>, %n: tensor<i32>) -> !any {
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Shape"(%like) : (tensor<?x4xf32>) -> tensor<2xi32>
  %1 = "tf.StridedSlice"(%0, %one, %two, %one) {shrink_axis_mask = 1} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %2 = "tf.Pack"(%n, %1) {axis = 0} : (tensor<i32>, tensor<i32>) -> !ints
  %3 = "tf.Reshape"(%x, %2) : (!any, !ints) -> !any
  return %3 : !any
}

// Single elements pass GatherV2 and ConcatV2, but not Identity.
// CHECK-LABEL: @traced_elements({{.*}}) -> (tensor<5x?x?x4x5xf32>, tensor<?x?x?x?x?xf32>)
func.func @traced_elements(%x: !any, %like: tensor<?x4x5xf32>) -> (!any, !any) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %picks = "tf.Const"() {value = dense<[2, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Shape"(%like) : (tensor<?x4x5xf32>) -> !ints
  %1 = "tf.GatherV2"(%0, %picks, %axis) {batch_dims = 0} : (!ints, tensor<2xi32>, tensor<i32>) -> !ints
  %2 = "tf.ConcatV2"(%1, %0, %axis) : (!ints, !ints, tensor<i32>) -> !ints
  %3 = "tf.Reshape"(%x, %2) : (!any, !ints) -> !any
  %4 = "tf.Identity"(%2) : (!ints) -> !ints
  %5 = "tf.Reshape"(%x, %4) : (!any, !ints) -> !any
  return %3, %5 : !any, !any
}

// CHECK-LABEL: @shape_of_variable({{.*}}) -> tensor<2x7xf32>
func.func @shape_of_variable(%x: !any, %v: tensor<!tf_type.resource<tensor<2x7xf32>>>) -> !any {
  %0 = "tf.VariableShape"(%v) : (tensor<!tf_type.resource<tensor<2x7xf32>>>) -> !ints
  %1 = "tf.Reshape"(%x, %0) : (!any, !ints) -> !any
  return %1 : !any
}

// CHECK-LABEL: @constant_default({{.*}}) -> tensor<3xf32>
func.func @constant_default() -> !any {
  %0 = "tf.Const"() {value = dense<1.5> : tensor<3xf32>} : () -> !any
  %1 = "tf.PlaceholderWithDefault"(%0) : (!any) -> !any
  return %1 : !any
}

// CHECK-LABEL: @one_operand_decides
// CHECK: "tf.AddV2"(%arg0, %0)
func.func @one_operand_decides(%x: tensor<3xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Pow"(%x, %zero) : (tensor<3xf32>, tensor<f32>) -> !any
  %1 = "tf.AddV2"(%0, %x) : (!any, tensor<3xf32>) -> !any
  return
}

// A constant moves last, unless the op folds to its other operand.
// CHECK-LABEL: @commutative
// CHECK: "tf.Mul"(%arg0, %cst)
// CHECK: "tf.AddV2"(%cst, %arg0)
// CHECK: "tf.AddN"(%cst_0, %arg0)
// CHECK: "tf.Sub"(%cst, %arg0)
func.func @commutative(%x: tensor<50xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<50xf32>} : () -> tensor<50xf32>
  %0 = "tf.Mul"(%zero, %x) : (tensor<f32>, tensor<50xf32>) -> tensor<50xf32>
  %1 = "tf.AddV2"(%zero, %x) : (tensor<f32>, tensor<50xf32>) -> tensor<50xf32>
  %2 = "tf.AddN"(%zeros, %x) : (tensor<50xf32>, tensor<50xf32>) -> tensor<50xf32>
  %3 = "tf.Sub"(%zero, %x) : (tensor<f32>, tensor<50xf32>) -> tensor<50xf32>
  return
}
