// RUN: tf-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

func.func @dangling() {
  // expected-error @below {{'f' attribute refers to an undefined function: @missing}}
  "tf.PartitionedCall"() {config = "", config_proto = "", executor_type = "", f = @missing} : () -> ()
  return
}

// -----

func.func private @callee(tensor<f32>)
func.func @too_few() {
  // expected-error @below {{argument count mismatch: 'args' has 0 arguments, but '@callee' expects 1}}
  "tf.StatefulPartitionedCall"() {config = "", config_proto = "", executor_type = "", f = @callee} : () -> ()
  return
}

// -----

func.func @no_branch(%flag: tensor<i1>) {
  // expected-error @below {{'tf.If' op requires attribute 'then_branch'}}
  "tf.If"(%flag) {else_branch = @no_branch, is_stateless = true} : (tensor<i1>) -> ()
  return
}

// -----

func.func private @arm() -> tensor<3xf32>
func.func @other_shape(%index: tensor<i32>) {
  // expected-error @below {{branch #0 result type tensor<3xf32> is incompatible with result type tensor<2xf32> at index 0}}
  %0 = "tf.Case"(%index) {branches = [@arm], is_stateless = true} : (tensor<i32>) -> tensor<2xf32>
  return
}

// -----

func.func @yields_too_much(%flag: tensor<i1>) {
  // expected-error @below {{region branch point has 1 operands, but region successor needs 0 inputs}}
  "tf.IfRegion"(%flag) ({
    "tf.Yield"(%flag) : (tensor<i1>) -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = true} : (tensor<i1>) -> ()
  return
}

// -----

func.func private @test(tensor<*xf32>) -> tensor<i1>
func.func private @grow(tensor<*xf32>) -> tensor<3xf32>
func.func @grows(%x: tensor<2xf32>) {
  %0 = "tf.While"(%x) {cond = @test, body = @grow, is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @below {{result type tensor<2xf32> is incompatible with body result type tensor<3xf32> at index 0}}
  %1 = "tf.While"(%x) {cond = @test, body = @grow, is_stateless = true} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @no_verdict(%x: tensor<f32>) {
  // expected-error @below {{condition should have a single tensor<i1> result}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }, {
  ^bb0(%a: tensor<f32>):
    "tf.Yield"(%a) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func private @test(tensor<f32>) -> tensor<i1>
func.func private @body(tensor<f32>) -> tensor<f32>
func.func @other_dtype(%x: tensor<i32>) {
  %0 = "tf.While"(%x) {cond = @test, body = @body, is_stateless = true, _mixed_dtypes} : (tensor<i32>) -> tensor<i32>
  // expected-error @below {{input type tensor<i32> is incompatible with condition input type tensor<f32> at index 0}}
  %1 = "tf.While"(%x) {cond = @test, body = @body, is_stateless = true} : (tensor<i32>) -> tensor<i32>
  return
}
