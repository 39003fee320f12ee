// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!int = tensor<i32>
!list = tensor<!tf_type.variant<tensor<*xf32>>>

// CHECK-LABEL: @filled_in_a_loop({{.*}}) -> tensor<4x2x5xf32>
func.func @filled_in_a_loop(%x: tensor<2x5xf32>, %n: !int) -> !any {
  %open = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !int
  %four = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> !int
  %start = "tf.TensorListReserve"(%open, %four) : (!int, !int) -> !list
  %end:3 = "tf.While"(%n, %start, %x) {cond = @is_positive, body = @set_item, is_stateless = true}
      : (!int, !list, tensor<2x5xf32>) -> (!int, !list, !any)
  %y = "tf.TensorListStack"(%end#1, %open) : (!list, !int) -> !any
  return %y : !any
}

// If the loop never runs, the items are zeros of whatever shape the caller gave.
// CHECK-LABEL: @zero_trips({{.*}}) -> tensor<4x?x?xf32>
func.func @zero_trips(%x: tensor<2x5xf32>, %n: !int, %shape: tensor<2xi32>) -> !any {
  %open = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !int
  %four = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> !int
  %start = "tf.TensorListReserve"(%shape, %four) : (tensor<2xi32>, !int) -> !list
  %end:3 = "tf.While"(%n, %start, %x) {cond = @is_positive, body = @set_item, is_stateless = true}
      : (!int, !list, tensor<2x5xf32>) -> (!int, !list, !any)
  %y = "tf.TensorListStack"(%end#1, %open) : (!list, !int) -> !any
  return %y : !any
}

// CHECK-LABEL: @grows_in_a_loop({{.*}}) -> (tensor<?x3xf32>, tensor<3xf32>)
func.func @grows_in_a_loop(%x: tensor<3xf32>, %n: !int) -> (!any, !any) {
  %open = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !int
  %start = "tf.EmptyTensorList"(%open, %open) : (!int, !int) -> !list
  %end:3 = "tf.While"(%n, %start, %x) {cond = @is_positive, body = @push_back, is_stateless = true}
      : (!int, !list, tensor<3xf32>) -> (!int, !list, !any)
  %all = "tf.TensorListStack"(%end#1, %open) : (!list, !int) -> !any
  %rest, %last = "tf.TensorListPopBack"(%end#1, %open) : (!list, !int) -> (!list, !any)
  return %all, %last : !any, !any
}

// CHECK-LABEL: @items_differ({{.*}}) -> tensor<?x3xf32>
func.func @items_differ(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %i: !int) -> !any {
  %open = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> !int
  %0 = "tf.EmptyTensorList"(%open, %open) : (!int, !int) -> !list
  %1 = "tf.TensorListPushBack"(%0, %a) : (!list, tensor<2x3xf32>) -> !list
  %2 = "tf.TensorListPushBack"(%1, %b) : (!list, tensor<5x3xf32>) -> !list
  %y = "tf.TensorListGetItem"(%2, %i, %open) : (!list, !int, !int) -> !any
  return %y : !any
}

func.func private @is_positive(%i: !int, %list: !list, %x: !any) -> !int {
  return %i : !int
}

func.func private @set_item(%i: !int, %list: !list, %x: !any) -> (!int, !list, !any) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !int
  %j = "tf.Sub"(%i, %one) : (!int, !int) -> !int
  %next = "tf.TensorListSetItem"(%list, %j, %x) : (!list, !int, !any) -> !list
  return %j, %next, %x : !int, !list, !any
}

func.func private @push_back(%i: !int, %list: !list, %x: !any) -> (!int, !list, !any) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !int
  %j = "tf.Sub"(%i, %one) : (!int, !int) -> !int
  %next = "tf.TensorListPushBack"(%list, %x) : (!list, !any) -> !list
  return %j, %next, %x : !int, !list, !any
}
