// RUN: tf-opt %s -allow-unregistered-dialect | FileCheck %s
// RUN: tf-opt %s -allow-unregistered-dialect -mlir-elide-elementsattrs-if-larger=2 | FileCheck %s --check-prefix=ELIDED

// CHECK: #map = affine_map<(d0) -> (d0 + 1)>
#shift = affine_map<(d0) -> (d0 + 1)>
#pair = [1, 2.5]
!matrix = tensor<2 x ? x f32>

// CHECK: {a = [1, 2.500000e+00], b = tensor<2x?xf32>, c = #map, d = memref<4xf32, #map>}
"my.aliases"() {a = #pair, b = !matrix, c = #shift, d = memref<4xf32, #shift>} : () -> ()

// CHECK-NEXT: {a = -1 : i8, b = 255 : ui8, c = true, d = 123456789012345678901234567890 : i128}
"my.integers"() {a = 0xFF : i8, b = 255 : ui8, c = 1 : i1, d = 123456789012345678901234567890 : i128} : () -> ()

// CHECK-NEXT: {a = 1.000000e-01 : f32, b = 0.123456791 : f32, c = 0x4B800000 : f32, d = 0x7FC00001 : f32, e = -0.000000e+00 : bf16}
"my.floats"() {a = 0.1 : f32, b = 0.123456789 : f32, c = 16777216.0 : f32, d = 0x7FC00001 : f32, e = -0.0 : bf16} : () -> ()

// CHECK-NEXT: {"a b" = "\22\0A\\\FF\C3\A9 } // ", s = @outer::@"in ner", unit}
"my.strings"() {unit = unit, "a b" = "\"\n\\\ffé } // ", s = @outer::@"in ner"} : () -> ()

// CHECK-NEXT: {a = dense<{{\[}}[1, 2], [3, 4]]> : tensor<2x2xi8>, b = dense<7> : tensor<3xi8>, c = dense<> : tensor<0xf32>}
// ELIDED: {a = dense_resource<__elided__> : tensor<2x2xi8>, b = dense<7> : tensor<3xi8>,
"my.dense"() {a = dense<"0x01020304"> : tensor<2x2xi8>, b = dense<[7, 7, 7]> : tensor<3xi8>, c = dense<[]> : tensor<0xf32>} : () -> ()

// CHECK-NEXT: {a = dense<(1.000000e+00,-2.000000e+00)> : tensor<complex<f32>>, b = dense<["x", "y"]> : tensor<2x!tf_type.string>, c = dense<[true, false, true]> : tensor<3xi1>}
"my.dense"() {a = dense<(1.0, -2.0)> : tensor<complex<f32>>, b = dense<["x","y"]> : tensor<2x!tf_type.string>, c = dense<"0x05"> : tensor<3xi1>} : () -> ()

// CHECK-NEXT: {a = sparse<{{\[}}[0, 1]], 5> : tensor<2x2xi32>, b = sparse<1, 5> : tensor<4xi32>, c = array<i32: 1, -2>, d = array<f64>}
"my.others"() {a = sparse<[[0, 1]], [5]> : tensor<2x2xi32>, b = sparse<1, 5> : tensor<4xi32>, c = array<i32: 1,-2>, d = array<f64>} : () -> ()

// CHECK-NEXT: {a = #tf_type.shape<?x2>, b = #tf_type.func<@f, {x}>, c = #tf_type<tensor_proto : "0xAB"> : tensor<!tf_type.qint8>, d = #tf_type.placeholder<"T">}
"my.tf"() {a = #tf_type.shape<? x 2>, b = #tf_type.func<@f, {x}>, c = #tf_type<tensor_proto:"0xab"> : tensor<!tf_type.qint8>, d = #tf_type.placeholder<"T">} : () -> ()

// CHECK-NEXT: () -> (tensor<2xf32, #my.layout<{a->b}, ">">>, vector<[4]x2xi8>, tuple<none, index>, tensor<!quant.uniform<u8:f32, 5.000000e-01>>, !my.type<(a)>)
%types:5 = "my.types"() : () -> (tensor<2xf32, #my.layout<{a->b}, ">">>, vector<[4]x2xi8>, tuple<none,index>, tensor<!quant.uniform<u8<0:255>:f32,0.5:0>>, !my.type<(a)>)

// CHECK-NEXT: {a = dense_resource<blob> : tensor<1xi32>}
"my.resource"() {a = dense_resource<blob> : tensor<1xi32>} : () -> ()

// CHECK: dialect_resources: {
// CHECK-NEXT: builtin: {
// CHECK-NEXT: blob: "0x0400000001000000"
// CHECK-NEXT: }
{-# dialect_resources: { builtin: { unused: "0x0400000002000000", blob: "0x0400000001000000" } } #-}
