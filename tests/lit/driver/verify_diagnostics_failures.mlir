// RUN: not tf-opt %S/Inputs/mismatched.mlir -load %S/Inputs/passes.py -say -split-input-file -verify-diagnostics 2>&1 | FileCheck %s

// CHECK: mismatched.mlir:1:1: error: unexpected remark: hello
// CHECK: mismatched.mlir:2:1: error: unexpected remark: hello
// CHECK: mismatched.mlir:3:1: error: 'remark' diagnostic emitted when expecting a 'error'
// CHECK: mismatched.mlir:4:1: error: unexpected remark: hello
// CHECK: mismatched.mlir:2:36: error: expected remark "goodbye" was not produced
// CHECK: mismatched.mlir:4:39: error: expected remark "h.llo" was not produced
// CHECK: mismatched.mlir:6:4: error: invalid expectation
