// RUN: tf-opt %s -fold-shapes | FileCheck %s

!x = tensor<?x6xf32>
!any = tensor<*xf32>
!i = tensor<i32>

// The shape of the second tensor is the first one's, so the broadcast is idle and the assert holds.
// CHECK-LABEL: func @idle
// CHECK-NEXT: %[[EXP:.*]] = "tf.Exp"
// CHECK-NEXT: %[[SHAPE:.*]] = "tf.Shape"(%arg0)
// CHECK-NEXT: %[[TANH:.*]] = "tf.Tanh"(%[[EXP]])
// CHECK-NEXT: return %[[TANH]], %[[SHAPE]]
func.func @idle(%x: !x) -> (!any, tensor<2xi32>) {
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %exp = "tf.Exp"(%x) : (!x) -> !any
  %first = "tf.Shape"(%x) : (!x) -> tensor<2xi32>
  %second = "tf.Shape"(%exp) : (!any) -> tensor<2xi32>
  %equal = "tf.Equal"(%first, %second) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  %all = "tf.All"(%equal, %zero) : (tensor<2xi1>, !i) -> tensor<i1>
  "tf.Assert"(%all, %first) : (tensor<i1>, tensor<2xi32>) -> ()
  %wide = "tf.BroadcastTo"(%exp, %first) : (!any, tensor<2xi32>) -> !any
  %y = "tf.IfRegion"(%all) ({
    %tanh = "tf.Tanh"(%wide) : (!any) -> !any
    "tf.Yield"(%tanh) : (!any) -> ()
  }, {
    "tf.Yield"(%wide) : (!any) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  return %y, %second : !any, tensor<2xi32>
}

// Another input's batch need not fit, so the second reshape must still be able to fail.
// CHECK-LABEL: func @targets
// CHECK: %[[TARGET:.*]] = "tf.Const"() <{value = dense<[-1, 2, 3]>
// CHECK: "tf.Pack"
// CHECK-NEXT: "tf.Reshape"(%arg0, %[[TARGET]])
// CHECK-NEXT: "tf.Reshape"(%arg1, %{{[0-9]+}})
func.func @targets(%x: !x, %other: !x) -> (!any, !any) {
  %two = "tf.Const"() {value = dense<2> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %shape = "tf.Shape"(%x) : (!x) -> tensor<2xi32>
  %sizes:2 = "tf.Unpack"(%shape) : (tensor<2xi32>) -> (!i, !i)
  %target = "tf.Pack"(%sizes#0, %two, %three) : (!i, !i, !i) -> tensor<3xi32>
  %0 = "tf.Reshape"(%x, %target) : (!x, tensor<3xi32>) -> !any
  %1 = "tf.Reshape"(%other, %target) : (!x, tensor<3xi32>) -> !any
  return %0, %1 : !any, !any
}

// A check does not prove itself idle. The same check after it is.
// CHECK-LABEL: func @checks
// CHECK-NEXT: "tf.EnsureShape"
// CHECK-NEXT: return
func.func @checks(%x: !x) -> !any {
  %0 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<4x6>} : (!x) -> !any
  %1 = "tf.EnsureShape"(%0) {shape = #tf_type.shape<4x?>} : (!any) -> !any
  return %1 : !any
}
