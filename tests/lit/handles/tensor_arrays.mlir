// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!int = tensor<i32>
!flow = tensor<f32>
!array = tensor<2x!tf_type.resource>

// CHECK-LABEL: @written_in_a_loop({{.*}}) -> tensor<6x2x5xf32>
func.func @written_in_a_loop(%x: tensor<2x5xf32>, %n: !int) -> !any {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> !int
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> !int
  %six = "tf.Const"() {value = dense<6> : tensor<i32>} : () -> !int
  %array, %start = "tf.TensorArrayV3"(%six) {dtype = f32} : (!int) -> (!array, !flow)
  %end:2 = "tf.WhileRegion"(%n, %start) ({
  ^bb0(%i: !int, %flow: !flow):
    %go = "tf.Greater"(%i, %zero) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int, %flow: !flow):
    %j = "tf.Sub"(%i, %one) : (!int, !int) -> !int
    %next = "tf.TensorArrayWriteV3"(%array, %j, %x, %flow) : (!array, !int, tensor<2x5xf32>, !flow) -> !flow
    "tf.Yield"(%j, %next) : (!int, !flow) -> ()
  }) {is_stateless = false} : (!int, !flow) -> (!int, !flow)
  %size = "tf.TensorArraySizeV3"(%array, %end#1) : (!array, !flow) -> !int
  %indices = "tf.Range"(%zero, %size, %one) : (!int, !int, !int) -> tensor<?xi32>
  %y = "tf.TensorArrayGatherV3"(%array, %indices, %end#1) : (!array, tensor<?xi32>, !flow) -> !any
  return %y : !any
}
