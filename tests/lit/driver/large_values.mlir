// RUN: tf-opt %s -mlir-print-elementsattrs-with-hex-if-larger=2 -mlir-elide-resource-strings-if-larger=20 -mlir-print-assume-verified | FileCheck %s

// CHECK: a = dense<[1, 2]> : tensor<2xi8>, b = dense<"0x010203"> : tensor<3xi8>
// CHECK: short: "0x0100000001"
// CHECK-NOT: long:
"my.op"() {a = dense<[1, 2]> : tensor<2xi8>, b = dense<[1, 2, 3]> : tensor<3xi8>} : () -> ()
"my.op"() {a = dense_resource<short> : tensor<1xi8>, b = dense_resource<long> : tensor<8xi8>} : () -> ()

{-#
  dialect_resources: {
    builtin: {
      short: "0x0100000001",
      long: "0x010000000102030405060708"
    }
  }
#-}
