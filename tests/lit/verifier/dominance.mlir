// RUN: tf-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

func.func @later() {
  // expected-error @below {{operand #0 does not dominate this use}}
  "test.use"(%0) : (i32) -> ()
  // expected-note @below {{operand defined here (op in the same block)}}
  %0 = "test.make"() : () -> i32
  return
}

// -----

func.func @own_result() {
  // expected-note @below {{operand defined here (op in a parent region)}}
  %0 = "tf_device.cluster"() ({
    // expected-error @below {{operand #0 does not dominate this use}}
    tf_device.return %0 : i32
  }) : () -> i32
  return
}

// -----

func.func @one_path_only(%flag: i1) {
  cf.cond_br %flag, ^left, ^join
^left:
  // expected-note @below {{operand defined here (op in the same region)}}
  %0 = "test.make"() : () -> i32
  cf.br ^join
^join:
  // expected-error @below {{operand #0 does not dominate this use}}
  "test.use"(%0) : (i32) -> ()
  return
}

// -----

%0 = "test.make"() : () -> i32
// expected-note @below {{required by region isolation constraints}}
"func.func"() <{sym_name = "isolated", function_type = () -> ()}> ({
  // expected-error @below {{using value defined outside the region}}
  "test.use"(%0) : (i32) -> ()
  "func.return"() : () -> ()
}) : () -> ()

// -----

// These are valid. Blocks need not be in the order that they run, and order means nothing in an unknown op.
func.func @valid() {
  "test.graph"() ({
    %a = "test.node"(%b) : (i32) -> i32
    %b = "test.node"(%a) : (i32) -> i32
  }) : () -> ()
  cf.br ^first
^second:
  "test.use"(%0) : (i32) -> ()
  return
^never_reached:
  "test.use"(%0) : (i32) -> ()
  cf.br ^second
^first:
  %0 = "test.make"() : () -> i32
  cf.br ^second
}
