// RUN: tf-opt %s -mlir-print-op-generic | FileCheck --check-prefix=GENERIC %s
// RUN: tf-opt %s -mlir-print-op-generic=false | FileCheck --check-prefix=CUSTOM %s
// RUN: tf-opt %s -mlir-print-debuginfo | FileCheck --check-prefix=ALIASED %s
// RUN: tf-opt %s -mlir-print-debuginfo -mlir-print-local-scope | FileCheck --check-prefix=LOCAL %s
// RUN: tf-opt %s -mlir-elide-elementsattrs-if-larger 2 | FileCheck --check-prefix=ELIDED %s
// RUN: tf-opt %s -mlir-elide-elementsattrs-if-larger=3 | FileCheck --check-prefix=CUSTOM %s

// GENERIC: "func.return"(%0)
// CUSTOM: dense<[1, 2, 3]>
// CUSTOM-NEXT: return %cst
// ALIASED: -> tensor<3xi32> loc(#[[NAME:loc[0-9]*]])
// ALIASED: #[[NAME]] = loc("weights")
// LOCAL: -> tensor<3xi32> loc("weights")
// ELIDED: dense_resource<__elided__>
func.func @main() -> tensor<3xi32> {
  %0 = "tf.Const"() {value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32> loc("weights")
  return %0 : tensor<3xi32>
}
