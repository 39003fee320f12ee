// RUN: tf-opt %s -refine-shapes | FileCheck %s

// The result is always a scalar, but TensorFlow's verifier wants it to be compatible with the operands.
!any = tensor<*x!tf_type.string>

// CHECK: func.func @scalars({{.*}}) -> tensor<!tf_type.string>
func.func @scalars(%a: tensor<!tf_type.string>) -> !any {
  %0 = "tf.MergeSummary"(%a, %a) : (tensor<!tf_type.string>, tensor<!tf_type.string>) -> !any
  return %0 : !any
}

// CHECK: func.func @vectors({{.*}}) -> tensor<*x!tf_type.string>
func.func @vectors(%a: tensor<2x!tf_type.string>) -> !any {
  %0 = "tf.MergeSummary"(%a, %a) : (tensor<2x!tf_type.string>, tensor<2x!tf_type.string>) -> !any
  return %0 : !any
}
