// RUN: tf-opt %s -refine-shapes -split-input-file -verify-diagnostics

// Both causes are reported, and nothing that follows from them.
func.func @independent(%x: tensor<2x3xf32>, %w: tensor<4x5xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  // expected-error @+1 {{Dimensions must be equal, but are 3 and 4 for 'dense' (op: 'MatMul') with input shapes: [2,3], [4,5].}}
  %m = "tf.MatMul"(%x, %w) : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<*xf32> loc("dense")
  %n = "tf.AddV2"(%m, %w) : (tensor<*xf32>, tensor<4x5xf32>) -> tensor<*xf32>
  %sizes = "tf.Const"() {value = dense<[7, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{(op: 'Reshape') with input shapes: [2,3], [2] and with computed input tensors: input[1] = <7 1>.}}
  %r = "tf.Reshape"(%x, %sizes) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %n, %r : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @through_an_equality(%x: tensor<?x?xf32>, %v: tensor<3x5xf32>, %w: tensor<4x5xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.MatMul"(%x, %v) : (tensor<?x?xf32>, tensor<3x5xf32>) -> tensor<*xf32>
  // expected-error @+1 {{Dimensions must be equal, but are 3 and 4}}
  %1 = "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<4x5xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @declared(%x: tensor<2xf32>) -> tensor<3xf32> {
  %y = "tf.Tanh"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  // expected-error @+1 {{Shape [2] contradicts the declared shape [3]}}
  %z = "tf.Tanh"(%y) : (tensor<*xf32>) -> tensor<3xf32>
  return %z : tensor<3xf32>
}

// -----

func.func @in_a_branch(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<*xf32> {
  %r = "tf.IfRegion"(%p) ({
    // expected-warning @+1 {{Dimensions must be equal, but are 3 and 2}}
    %m = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    "tf.Yield"(%m) : (tensor<*xf32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<2x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

func.func @in_a_branch_never_taken(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %p = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %r = "tf.IfRegion"(%p) ({
    %m = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    "tf.Yield"(%m) : (tensor<*xf32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<2x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

func.func @one_of_two_calls(%a: tensor<3x3xf32>, %b: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.PartitionedCall"(%a) {f = @square} : (tensor<3x3xf32>) -> tensor<*xf32>
  // expected-note @+1 {{called from here}}
  %1 = "tf.PartitionedCall"(%b) {f = @square} : (tensor<2x3xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

func.func private @square(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{with input shapes: [2,3], [2,3].}}
  %m = "tf.MatMul"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %m : tensor<*xf32>
}

// -----

// The loop keeps its declared types, so that the output still verifies.
func.func @body_breaks_the_invariant(%go: tensor<i1>, %x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-warning @+1 {{Shape [3] contradicts the declared shape [2] in 'tf.While'.}}
  %r:2 = "tf.While"(%go, %x) {cond = @test, body = @body, is_stateless = true} : (tensor<i1>, tensor<*xf32>) -> (tensor<i1>, tensor<*xf32>)
  return %r#1 : tensor<*xf32>
}

func.func private @test(%go: tensor<i1>, %x: tensor<2xf32>) -> tensor<i1> {
  return %go : tensor<i1>
}

func.func private @body(%go: tensor<i1>, %x: tensor<*xf32>) -> (tensor<i1>, tensor<*xf32>) {
  %three = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %y = "tf.Tanh"(%three) : (tensor<3xf32>) -> tensor<*xf32>
  return %go, %y : tensor<i1>, tensor<*xf32>
}

// -----

func.func @first_trip(%x: tensor<2x3xf32>, %limit: tensor<i32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %ten = "tf.Const"() {value = dense<10> : tensor<i32>} : () -> tensor<i32>
  %sure = "tf.WhileRegion"(%zero) ({
  ^test(%i: tensor<i32>):
    %go = "tf.Less"(%i, %ten) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^body(%i: tensor<i32>):
    // expected-error @+1 {{Dimensions must be equal}}
    %m = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    "tf.Yield"(%limit) : (tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> tensor<i32>
  %unsure = "tf.WhileRegion"(%zero) ({
  ^test(%i: tensor<i32>):
    %go = "tf.Less"(%i, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^body(%i: tensor<i32>):
    // expected-warning @+1 {{Dimensions must be equal}}
    %m = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    "tf.Yield"(%limit) : (tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> tensor<i32>
  return
}

// -----

!rows = tensor<2x3xf32>
func.func @behind_a_switch_and_after_its_merge(%p: tensor<i1>, %x: !rows) {
  tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : !rows
    // expected-warning @+1 {{Dimensions must be equal}}
    %inside, %c1 = tf_executor.island wraps "tf.MatMul"(%yes, %x) : (!rows, !rows) -> tensor<*xf32>
    %v, %i, %c2 = tf_executor.Merge %no, %yes : !rows
    // expected-error @+1 {{Dimensions must be equal}}
    %after, %c3 = tf_executor.island wraps "tf.MatMul"(%v, %x) : (!rows, !rows) -> tensor<*xf32>
    tf_executor.fetch
  }
  return
}

// -----

// Only a guess that the loop soon corrects has no rows to multiply.
!any = tensor<*xf32>
func.func @after_a_loop_that_grows(%go: tensor<i1>, %x: tensor<2x3xf32>, %w: tensor<5x8xf32>) {
  tf_executor.graph {
    %next, %token, %c0 = tf_executor.NextIteration.Source : !any
    %in, %c1 = tf_executor.Enter %x frame "f" : (tensor<2x3xf32>) -> (!any, !tf_executor.control)
    %v, %i, %c2 = tf_executor.Merge %in, %next : !any
    %done, %again, %c3 = tf_executor.Switch %v, %go : !any
    %axis, %c4 = tf_executor.island(%c2) wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %twice, %c5 = tf_executor.island wraps "tf.ConcatV2"(%again, %again, %axis) : (!any, !any, tensor<i32>) -> !any
    tf_executor.NextIteration.Sink [%token] %twice : !any
    %out, %c6 = tf_executor.Exit %done : !any
    %m, %c7 = tf_executor.island wraps "tf.MatMul"(%w, %out) : (tensor<5x8xf32>, !any) -> !any
    tf_executor.fetch
  }
  return
}

// -----

func.func @variable_of_another_shape(%v: tensor<!tf_type.resource<tensor<3x2xf32>>>) {
  // expected-error @+1 {{Shape [3,2] contradicts the declared shape [4,2]}}
  %same = "tf.IdentityN"(%v) : (tensor<!tf_type.resource<tensor<3x2xf32>>>) -> tensor<!tf_type.resource<tensor<4x2xf32>>>
  return
}
