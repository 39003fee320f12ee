// RUN: tf-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

// expected-note @below {{see existing symbol definition here}}
func.func private @twice()
// expected-error @below {{redefinition of symbol named 'twice'}}
func.func private @twice()

// -----

// expected-error @below {{symbol declaration cannot have public visibility}}
func.func @bodiless()

// -----

// expected-error @below {{requires attribute 'function_type'}}
"func.func"() <{sym_name = "untyped"}> ({}) : () -> ()

// -----

// expected-error @below {{entry block must have 1 arguments to match function signature}}
"func.func"() <{sym_name = "f", function_type = (i32) -> ()}> ({
  "func.return"() : () -> ()
}) : () -> ()

// -----

func.func @unfinished() {
  // expected-error @below {{block with no terminator}}
  "tf.NoOp"() : () -> ()
}

// -----

func.func @early() {
  // expected-error @below {{'func.return' op must be the last operation in the parent block}}
  "func.return"() : () -> ()
  return
}

// -----

func.func @too_few() -> i32 {
  // expected-error @below {{'func.return' op has 0 operands, but enclosing function (@too_few) returns 1}}
  return
}

// -----

func.func @vaguer(%x: tensor<2xf32>) -> tensor<?xf32> {
  // expected-error @below {{type of return operand 0 ('tensor<2xf32>') doesn't match function result type ('tensor<?xf32>') in function @vaguer}}
  return %x : tensor<2xf32>
}

// -----

func.func @dangling() {
  // expected-error @below {{'func.call' op 'missing' does not reference a valid function}}
  call @missing() : () -> ()
  return
}

// -----

func.func private @callee(i64)
func.func @caller(%x: i32) {
  // expected-error @below {{operand type mismatch: expected operand type 'i64', but provided 'i32' for operand number 0}}
  call @callee(%x) : (i32) -> ()
  return
}

// -----

func.func @edge(%x: i32) {
  // expected-error @below {{branch has 1 operands for successor #0, but target block has 0}}
  cf.br ^next(%x : i32)
^next:
  return
}

// -----

func.func @edge_type(%x: i32) {
  // expected-error @below {{type mismatch for bb argument #0 of successor #0}}
  cf.br ^next(%x : i32)
^next(%y: i64):
  return
}

// -----

func.func @operands(%x: tensor<f32>) {
  // expected-error @below {{'tf.MatMul' op expected 2 operands, but found 1}}
  %0 = "tf.MatMul"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @results(%x: tensor<f32>) {
  // expected-error @below {{'tf.Neg' op requires one result}}
  "tf.Neg"(%x) : (tensor<f32>) -> ()
  return
}
