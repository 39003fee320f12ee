// RUN: tf-opt %s -say="text=a times=2" --load=%S/Inputs/passes.py -say -o %t 2>&1 | FileCheck --check-prefix=FLAGS %s
// RUN: tf-opt %s --load %S/Inputs/passes.py -pass-pipeline='builtin.module(func.func(say{text="a, b"}), builtin.module(say{text=deep}))' -o %t 2>&1 | FileCheck --check-prefix=NESTED %s
// RUN: not tf-opt %s --load %S/Inputs/passes.py -say=severity=error -say=text=later 2>&1 | FileCheck --check-prefix=FAILED %s
// RUN: not tf-opt %s -pass-pipeline='builtin.module(refine-shape)' 2>&1 | FileCheck --check-prefix=TYPO %s

// FLAGS: remark: a a
// FLAGS: remark: hello

// NESTED: remark: a, b
// NESTED-NEXT: func.func private @outer
// NESTED-NOT: @outer
// NESTED: remark: deep
// NESTED-NEXT: func.func private @inner

// FAILED: error: hello
// FAILED-NOT: later
// FAILED-NOT: module

// TYPO: 'refine-shape' does not refer to a registered pass; did you mean 'refine-shapes'?
func.func private @outer()
module @nested {
  func.func private @inner()
}
