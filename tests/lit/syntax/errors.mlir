// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @f() {
  // expected-error @+1 {{custom op 'affine.for' is unknown; print the file in generic form}}
  %0 = affine.for %i = %a to %b
}

// -----

// expected-error @+1 {{use of undeclared SSA value name}}
"tf.A"(%missing) : (i1) -> ()

// -----

%0 = "tf.A"() : () -> i1
// expected-error @+1 {{reference to invalid result number}}
"tf.A"(%0#1) : (i1) -> ()

// -----

// expected-note @+1 {{previously defined here}}
%0 = "tf.A"() : () -> i1
// expected-error @+1 {{redefinition of SSA value '%0'}}
%0 = "tf.A"() : () -> i1

// -----

// expected-note @+1 {{prior use here}}
func.func @f(%x: i1) {
  // expected-error @+1 {{use of value '%x' expects different type than prior uses: 'i8' vs 'i1'}}
  "tf.A"(%x) : (i8) -> ()
}

// -----

// expected-note @+1 {{previously used here with type 'i8'}}
"tf.A"(%0) : (i8) -> ()
// expected-error @+1 {{definition of SSA value '%0#0' has type 'i1'}}
%0 = "tf.A"() : () -> i1

// -----

// expected-error @+1 {{operation defines 1 results but was provided 2 to bind}}
%0:2 = "tf.A"() : () -> i1

// -----

func.func @f() {
  // expected-error @+1 {{reference to an undefined block}}
  cf.br ^nowhere
}

// -----

func.func @f() {
^twice:
  return
// expected-error @+1 {{redefinition of block '^twice'}}
^twice:
  return
}

// -----

// expected-error @+1 {{expected an attribute value, but found '}'}}
"tf.A"() {a = } : () -> ()

// -----

// expected-error @+1 {{expected ',', ':' or '}', but found 'b'}}
"tf.A"() {a = 1 b = 2} : () -> ()

// -----

// expected-error @+1 {{duplicate key 'a' in dictionary attribute}}
"tf.A"() {a = 1, a = 2} : () -> ()

// -----

// expected-error @+1 {{inferred shape of elements literal ([2]) does not match type ([3])}}
"tf.A"() {a = dense<[1, 2]> : tensor<3xi8>} : () -> ()

// -----

// expected-error @+1 {{integer constant out of range}}
"tf.A"() {a = 256 : i8} : () -> ()

// -----

// expected-error @+1 {{undefined symbol alias id 'self'}}
#self = [#self]
