// RUN: irtool shapes %s --all | FileCheck %s
// RUN: irtool shapes %s --unresolved | FileCheck %s --check-prefix=UNRESOLVED
// RUN: irtool shapes %s --node 'block/*q' | FileCheck %s --check-prefix=NODE
// RUN: irtool shapes %s --function helper | FileCheck %s --check-prefix=FUNCTION
// RUN: not irtool shapes %s --function other 2>&1 | FileCheck %s --check-prefix=NO-FUNCTION
// RUN: irtool shapes %s --json --function helper | FileCheck %s --check-prefix=JSON

func.func @main(%x: tensor<?xf32> {tf._user_specified_name = "x"}, %v: tensor<*x!tf_type.resource>) -> tensor<*xf32> {
  %u:2 = "tf.Unique"(%x) : (tensor<?xf32>) -> (tensor<*xf32>, tensor<*xi32>) loc("block/unique@main")
  %size = "tf.Size"(%x) : (tensor<?xf32>) -> tensor<*xi32> loc("line\0Abreak\1B[31m")
  %w = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
  return %u#0 : tensor<*xf32>
}

func.func @helper(%y: tensor<2x?xf32>) -> tensor<*xf32> {
  %t = "tf.Tanh"(%y) : (tensor<2x?xf32>) -> tensor<*xf32>
  return %t : tensor<*xf32>
}

// CHECK:      @main
// CHECK-NEXT:   Line Node Op Dtype Shape
// CHECK-NEXT:   8 x input f32 [x_0]
// CHECK-NEXT:   8 %v input resource *
// CHECK-NEXT:   9 block/unique:0 Unique f32 [n1]
// CHECK-NEXT:   9 block/unique:1 Unique i32 [x_0]
// CHECK-NEXT:   10 line\nbreak\x1b[31m Size i32 []
// CHECK-NEXT:   11 %w ReadVariableOp f32 *
// CHECK-NEXT:   result 0 output f32 [n1]
// CHECK:      7 tensors: 1 static, 4 symbolic, 1 unknown, 1 unranked; 1 handle

// UNRESOLVED:      Line
// UNRESOLVED-NEXT: block/unique:0
// UNRESOLVED-NEXT: %w
// UNRESOLVED-NOT:  @helper

// NODE:      Line
// NODE-NEXT: block/unique:0
// NODE-NEXT: block/unique:1
// NODE:      2 tensors

// FUNCTION-NOT: @main
// FUNCTION:     @helper
// NO-FUNCTION:  error: no function is named 'other'

// JSON:      {"functions": [{"name": "helper",
// JSON-SAME: "arguments": [{"name": "arg0", "type": "tensor<2x?xf32>", "shape": [2, "arg0_1"]}],
// JSON-SAME: "values": [{"op": "tf.Tanh", "node": null, "port": 0, "line": 16, "type": "tensor<2x?xf32>", "shape": [2, "arg0_1"]}],
// JSON-SAME: "results": [{"type": "tensor<2x?xf32>", "shape": [2, "arg0_1"]}]}]}
