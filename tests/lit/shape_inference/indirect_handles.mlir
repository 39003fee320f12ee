// RUN: tf-opt %s -tf-shape-inference | tf-opt | FileCheck %s
// RUN: tf-opt %s -refine-shapes -o %t && tf-opt %t | FileCheck %s
// RUN: tf-opt %t -refine-shapes | diff %t -

!stated = tensor<!tf_type.resource<tensor<2xf32>>>

// Both results are one variable, which the assignment gives another shape.
// CHECK-LABEL: @main({{.*}}) -> tensor<{{\*|3x1}}xf32>
func.func @main(%x: tensor<3x1xf32>) -> tensor<*xf32> {
  %f = func.constant @handles : () -> (!stated, !stated)
  %a, %b = func.call_indirect %f() : () -> (!stated, !stated)
  "tf.AssignVariableOp"(%b, %x) {validate_shape = false} : (!stated, tensor<3x1xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%a) : (!stated) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @handles() -> (!stated, !stated) {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !stated
  return %v, %v : !stated, !stated
}
