// RUN: tf-opt %s -split-input-file -verify-diagnostics -refine-shapes | FileCheck %s

// Types that a run can contradict are not believed, and nor are those that were worked out from them.

!pair = tensor<!tf_type.resource<tensor<2x3xf32>>>

// CHECK-LABEL: func.func @unchecked_assignment
// CHECK-SAME: -> tensor<?x3xf32>
func.func @unchecked_assignment() -> tensor<2x3xf32> {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !pair
  %read = "tf.ReadVariableOp"(%v) : (!pair) -> tensor<2x3xf32>
  %negated = "tf.Neg"(%read) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %negated : tensor<2x3xf32>
}
func.func @update(%x: tensor<?x3xf32>) {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !pair
  func.call @assign(%v, %x) : (!pair, tensor<?x3xf32>) -> ()
  return
}
func.func private @assign(%v: !pair, %x: tensor<?x3xf32>) {
  "tf.AssignVariableOp"(%v, %x) {validate_shape = false} : (!pair, tensor<?x3xf32>) -> ()
  return
}

// One variable hands its new shape on to another.
// CHECK-LABEL: func.func @copy
// CHECK-SAME: -> tensor<?x3xf32>
func.func @copy() -> tensor<*xf32> {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !pair
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !pair
  %before = "tf.ReadVariableOp"(%w) : (!pair) -> tensor<*xf32>
  %read = "tf.ReadVariableOp"(%v) : (!pair) -> tensor<*xf32>
  "tf.AssignVariableOp"(%w, %read) : (!pair, tensor<*xf32>) -> ()
  return %before : tensor<*xf32>
}

// CHECK-LABEL: func.func @assignments_that_keep_the_shape
// CHECK-SAME: -> tensor<2x3xf32>
func.func @assignments_that_keep_the_shape(%x: tensor<*xf32>, %file: tensor<!tf_type.string>, %names: tensor<1x!tf_type.string>) -> tensor<*xf32> {
  %u = "tf.VarHandleOp"() {container = "", shared_name = "u"} : () -> !pair
  %before = "tf.ReadVariableOp"(%u) : (!pair) -> tensor<*xf32>
  %negated = "tf.Neg"(%before) : (tensor<*xf32>) -> tensor<*xf32>
  "tf.AssignVariableOp"(%u, %negated) {validate_shape = false} : (!pair, tensor<*xf32>) -> ()
  "tf.AssignVariableOp"(%u, %x) {validate_shape = true} : (!pair, tensor<*xf32>) -> ()
  %restored = "tf.RestoreV2"(%file, %names, %names) : (tensor<!tf_type.string>, tensor<1x!tf_type.string>, tensor<1x!tf_type.string>) -> tensor<*xf32>
  "tf.AssignVariableOp"(%u, %restored) {validate_shape = false} : (!pair, tensor<*xf32>) -> ()
  return %before : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func @ref_variable
// CHECK-SAME: -> tensor<?xf32>
func.func @ref_variable(%x: tensor<5xf32>) -> tensor<*xf32> {
  %v = "tf.VariableV2"() {container = "", shared_name = "", shape = #tf_type.shape<2>} : () -> tensor<*x!tf_type.f32ref>
  %same = "tf.Assign"(%v, %x) {validate_shape = false} : (tensor<*x!tf_type.f32ref>, tensor<5xf32>) -> tensor<*x!tf_type.f32ref>
  %read = "tf.Identity"(%v) : (tensor<*x!tf_type.f32ref>) -> tensor<*xf32>
  return %read : tensor<*xf32>
}

// -----

!handle = tensor<!tf_type.resource<tensor<2xf32>>>

// CHECK-LABEL: func.func @indirect_call
// CHECK-SAME: -> tensor<?xf32>
func.func @indirect_call(%x: tensor<?xf32>) -> tensor<*xf32> {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  %f = func.constant @assign : (!handle, tensor<?xf32>) -> ()
  func.call_indirect %f(%v, %x) : (!handle, tensor<?xf32>) -> ()
  %read = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<*xf32>
  return %read : tensor<*xf32>
}
func.func private @assign(%v: !handle, %x: tensor<?xf32>) {
  "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<?xf32>) -> ()
  return
}

// -----

// An op with no definition may assign, although its name starts like that of ops which do not.
// CHECK-LABEL: func.func @unknown_op
// CHECK-SAME: -> tensor<*xf32>
func.func @unknown_op(%v: tensor<!tf_type.resource>, %x: tensor<2xf32>) -> tensor<*xf32> {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  "tf.RandomlyResize"(%v) : (tensor<!tf_type.resource>) -> ()
  %read = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<*xf32>
  return %read : tensor<*xf32>
}

// -----

// The result has the type of what the body returns, but the body may never run.
// CHECK-LABEL: func.func @gradient_loop
// CHECK-SAME: -> (tensor<?x3xf32>, tensor<?x3xf32>)
func.func @gradient_loop(%open: tensor<?x3xf32>, %four: tensor<4x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %a = "tf.While"(%open) {cond = @test, body = @pool, is_stateless = true, shape_invariant} : (tensor<?x3xf32>) -> tensor<1x3xf32>
  %b = "tf.Neg"(%a) : (tensor<1x3xf32>) -> tensor<*xf32>
  // expected-warning @+1 {{Shape [4,3] contradicts the declared shape [1,3]}}
  %c = "tf.While"(%four) {cond = @test, body = @pool, is_stateless = true, shape_invariant} : (tensor<4x3xf32>) -> tensor<1x3xf32>
  %d = "tf.Neg"(%c) : (tensor<1x3xf32>) -> tensor<*xf32>
  return %b, %d : tensor<*xf32>, tensor<*xf32>
}
func.func private @test(%x: tensor<?x3xf32>) -> tensor<i1> {
  %go = "tf.Unknown"() : () -> tensor<i1>
  return %go : tensor<i1>
}
func.func private @pool(%x: tensor<?x3xf32>) -> tensor<1x3xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %sum = "tf.Sum"(%x, %axis) {keep_dims = true} : (tensor<?x3xf32>, tensor<i32>) -> tensor<1x3xf32>
  return %sum : tensor<1x3xf32>
}

// -----

// TensorFlow declares a scalar, and the kernel gives a vector.
// CHECK-LABEL: func.func @misdeclared
// CHECK-SAME: -> tensor<1xi64>
func.func @misdeclared(%x: tensor<4xf32>) -> tensor<i64> {
  // expected-warning @+1 {{Shape [1] contradicts the declared shape []}}
  %count = "tf.DebugNanCount"(%x) : (tensor<4xf32>) -> tensor<i64>
  %negated = "tf.Neg"(%count) : (tensor<i64>) -> tensor<i64>
  return %negated : tensor<i64>
}
