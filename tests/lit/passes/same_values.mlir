// TensorFlow rewrites each of these into something that computes other values.
// RUN: tf-opt %s -tf-standard-pipeline | FileCheck %s

!c = tensor<2x2xcomplex<f32>>
!r = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: func @maybe_empty
// CHECK-NEXT: "tf.ToBool"
func.func @maybe_empty(%x: tensor<?xf32>) -> tensor<i1> {
  %0 = "tf.ToBool"(%x) : (tensor<?xf32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK-LABEL: func @broadcasts
// CHECK: "tf.Maximum"
// CHECK: "tf.DivNoNan"
// CHECK: "tf.Tile"
func.func @broadcasts(%x: tensor<?xf32>, %one: tensor<1xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %three = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Maximum"(%x, %zeros) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  %1 = "tf.DivNoNan"(%x, %zero) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  %tiled = "tf.Tile"(%one, %three) : (tensor<1xf32>, tensor<1xi32>) -> tensor<3xf32>
  %2 = "tf.Mul"(%x, %tiled) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %0, %1, %2 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @complex_numbers
// CHECK: "tf.Square"
// CHECK: "tf.BatchMatMulV2"
func.func @complex_numbers(%x: !c, %y: !c) -> !c {
  %0 = "tf.Sub"(%x, %y) : (!c, !c) -> !c
  %1 = "tf.Square"(%0) : (!c) -> !c
  %2 = "tf.BatchMatMulV2"(%1, %y) {adj_x = true} : (!c, !c) -> !c
  return %2 : !c
}

// CHECK-LABEL: func @floats
// CHECK: "tf.TruncateDiv"
// CHECK: "tf.RealDiv"
// CHECK: "tf.LogicalNot"
func.func @floats(%x: tensor<f32>) -> tensor<i1> {
  %huge = "tf.Const"() {value = dense<3.0e38> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Sqrt"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.TruncateDiv"(%x, %0) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %2 = "tf.RealDiv"(%1, %huge) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %3 = "tf.Less"(%x, %2) : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %4 = "tf.LogicalNot"(%3) : (tensor<i1>) -> tensor<i1>
  return %4 : tensor<i1>
}

// CHECK-LABEL: func @three_widths
// CHECK-COUNT-2: "tf.Bitcast"
func.func @three_widths(%x: tensor<f32>) -> tensor<2x2xi8> {
  %0 = "tf.Bitcast"(%x) : (tensor<f32>) -> tensor<2xi16>
  %1 = "tf.Bitcast"(%0) : (tensor<2xi16>) -> tensor<2x2xi8>
  return %1 : tensor<2x2xi8>
}

// CHECK-LABEL: func @calls_that_assign
// CHECK-NEXT: "tf.LegacyCall"
// CHECK-NEXT: "tf.StatefulPartitionedCall"
func.func @calls_that_assign(%r: !r, %x: tensor<f32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  "tf.LegacyCall"(%r, %x) {f = @assign} : (!r, tensor<f32>) -> ()
  "tf.Case"(%zero, %r, %x) {branches = [@assign], is_stateless = false} : (tensor<i32>, !r, tensor<f32>) -> ()
  return
}
func.func private @assign(%r: !r, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%r, %x) : (!r, tensor<f32>) -> ()
  return
}

// Constants in place of the two shapes would both reach the Merge.
// CHECK-LABEL: func @dead_branch
// CHECK-COUNT-2: "tf.Shape"
func.func @dead_branch(%x: tensor<2xf32>, %p: tensor<i1>) -> tensor<i32> {
  %0 = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<2xf32>
    %a, %c1 = tf_executor.island wraps "tf.Shape"(%no) : (tensor<2xf32>) -> tensor<1xi32>
    %b, %c2 = tf_executor.island wraps "tf.Shape"(%yes) : (tensor<2xf32>) -> tensor<1xi32>
    %merged, %index, %c3 = tf_executor.Merge %a, %b : tensor<1xi32>
    tf_executor.fetch %index : tensor<i32>
  }
  return %0 : tensor<i32>
}

// CHECK-LABEL: func @inputs
// CHECK-COUNT-2: "tf.Placeholder"
// CHECK: "tf.PlaceholderWithDefault"
func.func @inputs() -> (tensor<f32>, tensor<f32>, tensor<i1>) {
  %0 = "tf.Placeholder"() {shape = #tf_type.shape<>} : () -> tensor<f32>
  %1 = "tf.Placeholder"() {shape = #tf_type.shape<>} : () -> tensor<f32>
  %false = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %2 = "tf.PlaceholderWithDefault"(%false) {shape = #tf_type.shape<>} : (tensor<i1>) -> tensor<i1>
  return %0, %1, %2 : tensor<f32>, tensor<f32>, tensor<i1>
}

// CHECK-LABEL: func @reference_variable
// CHECK-NEXT: %[[OLD:.*]] = "tf.Identity"(%arg0)
// CHECK-NEXT: "tf.Assign"
// CHECK-NEXT: %[[NEW:.*]] = "tf.Identity"(%arg0)
// CHECK-NEXT: "tf.Sub"(%[[NEW]], %[[OLD]])
func.func @reference_variable(%variable: tensor<!tf_type.f32ref>, %x: tensor<f32>) -> tensor<f32> {
  %old = "tf.Identity"(%variable) : (tensor<!tf_type.f32ref>) -> tensor<f32>
  %0 = "tf.Assign"(%variable, %x) : (tensor<!tf_type.f32ref>, tensor<f32>) -> tensor<!tf_type.f32ref>
  %new = "tf.Identity"(%variable) : (tensor<!tf_type.f32ref>) -> tensor<f32>
  %1 = "tf.Sub"(%new, %old) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// Only the Identity ties the constant to its branch.
// CHECK-LABEL: func @pivot
// CHECK: tf_executor.Switch
// CHECK: "tf.Identity"(%trueOutput)
func.func @pivot(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    %pivot, %c1 = tf_executor.island wraps "tf.Identity"(%yes) : (tensor<f32>) -> tensor<f32>
    %one, %c2 = tf_executor.island(%c1) wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %merged, %index, %c3 = tf_executor.Merge %one, %no : tensor<f32>
    tf_executor.fetch %merged : tensor<f32>
  }
  return %0 : tensor<f32>
}
