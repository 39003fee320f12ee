// RUN: not tf-opt %s -split-input-file 2> %t.errors | FileCheck %s
// RUN: FileCheck --check-prefix=ERRORS %s < %t.errors
// RUN: rm -f %t && not tf-opt %s -split-input-file -o %t && not ls %t

// CHECK: @same(f32)
// CHECK: {{^// ---}}--
// CHECK-NEXT: {{^// ---}}--
// CHECK: @same(i32)
// ERRORS: split_input.mlir:15:10: error:
func.func private @same(f32)

// -----

func.func @broken() -> f32 {
  return %missing : f32
}

// -----

func.func private @same(i32)
