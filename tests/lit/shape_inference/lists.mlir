// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!int = tensor<i32>
!list = tensor<!tf_type.variant<tensor<*xf32>>>

// CHECK-LABEL: @written_in_loop({{.*}}) -> tensor<?x4x2xf32>
// CHECK: "tf.TensorListReserve"{{.*}} -> tensor<!tf_type.variant<tensor<4x2xf32>>>
func.func @written_in_loop(%go: tensor<i1>, %n: !int, %x: tensor<4x2xf32>) -> !any {
  %0 = "tf.TensorListReserve"(%n, %n) : (!int, !int) -> !list
  %1 = "tf.WhileRegion"(%0) ({
  ^test(%list: !list):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^body(%list: !list):
    %item = "tf.Neg"(%x) : (tensor<4x2xf32>) -> !any
    %next = "tf.TensorListSetItem"(%list, %n, %item) : (!list, !int, !any) -> !list
    "tf.Yield"(%next) : (!list) -> ()
  }) {is_stateless = true} : (!list) -> !list
  %2 = "tf.TensorListStack"(%1, %n) {num_elements = -1} : (!list, !int) -> !any
  return %2 : !any
}

// The writes differ, are not static, or may not be all.
// CHECK-LABEL: @search_gives_up
// CHECK-NOT: variant<tensor<{{[0-9?]}}
// CHECK: return
func.func @search_gives_up(%n: !int, %a: tensor<4xf32>, %b: tensor<5xf32>, %c: tensor<?xf32>) -> !list {
  %0 = "tf.EmptyTensorList"(%n, %n) : (!int, !int) -> !list
  %1 = "tf.TensorListPushBack"(%0, %a) : (!list, tensor<4xf32>) -> !list
  %2 = "tf.TensorListPushBack"(%1, %b) : (!list, tensor<5xf32>) -> !list
  %3 = "tf.EmptyTensorList"(%n, %n) : (!int, !int) -> !list
  %4 = "tf.TensorListPushBack"(%3, %c) : (!list, tensor<?xf32>) -> !list
  %5 = "tf.EmptyTensorList"(%n, %n) : (!int, !int) -> !list
  %6 = "tf.TensorListPushBack"(%5, %a) : (!list, tensor<4xf32>) -> !list
  return %6 : !list
}

// CHECK-LABEL: @pop({{.*}}) -> tensor<2xf32>
func.func @pop(%n: !int, %x: tensor<9x2xf32>) -> !any {
  %0 = "tf.TensorListFromTensor"(%x, %n) : (tensor<9x2xf32>, !int) -> !list
  %1:2 = "tf.TensorListPopBack"(%0, %n) : (!list, !int) -> (!list, !any)
  return %1#1 : !any
}

// CHECK-LABEL: @element_shape_is_the_original
// CHECK: %[[WIDE:.*]] = "tf.Cast"(%arg0) <{Truncate = false}> : (tensor<1xi32>) -> tensor<1xi64>
// CHECK: "tf.Mystery"(%arg0, %[[WIDE]])
func.func @element_shape_is_the_original(%shape: tensor<1xi32>, %n: !int, %x: tensor<4xf32>) {
  %0 = "tf.EmptyTensorList"(%shape, %n) : (tensor<1xi32>, !int) -> !list
  %1 = "tf.TensorListPushBack"(%0, %x) : (!list, tensor<4xf32>) -> !list
  %2 = "tf.TensorListElementShape"(%1) : (!list) -> tensor<*xi32>
  %3 = "tf.TensorListElementShape"(%1) : (!list) -> tensor<*xi64>
  "tf.Mystery"(%2, %3) : (tensor<*xi32>, tensor<*xi64>) -> ()
  return
}

// CHECK-LABEL: @sums({{.*}}) -> (tensor<!tf_type.variant>, tensor<!tf_type.variant<tensor<?x6xf32>>>)
func.func @sums(%typed: tensor<!tf_type.variant<tensor<?x6xf32>>>, %open: !list) -> (tensor<*x!tf_type.variant>, tensor<*x!tf_type.variant>) {
  %0 = "tf.AddN"(%typed, %open) : (tensor<!tf_type.variant<tensor<?x6xf32>>>, !list) -> tensor<*x!tf_type.variant>
  %1 = "tf.AddN"(%open, %typed) : (!list, tensor<!tf_type.variant<tensor<?x6xf32>>>) -> tensor<*x!tf_type.variant>
  return %0, %1 : tensor<*x!tf_type.variant>, tensor<*x!tf_type.variant>
}
