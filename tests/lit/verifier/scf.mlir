// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @f(%n: index, %x: f32) {
  // expected-error @+1 {{results to have the same types, but they have (f32) and (index)}}
  %0 = scf.for %i = %n to %n step %n iter_args(%v = %x) -> f32 {
    scf.yield %i : index
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{must have an else block if defining values}}
  %0 = scf.if %c -> i1 {
    scf.yield %c : i1
  }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{expects region #0 to be one block that ends with 'scf.condition'}}
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}
