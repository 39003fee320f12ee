// RUN: not tf-opt %s -refine-shapes 2>&1 | FileCheck %s

// CHECK: error: Dimensions must be equal, but are 3 and 2 for 'block/dense' (op: 'MatMul')
// CHECK: model.py:12:0: note: the op was created here
#library = loc("lib/site-packages/keras/src/layers/core/dense.py":150:0)
#user = loc("model.py":12:0)
#script = loc("train.py":40:0)
func.func @main(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %m = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32> loc(fused["MatMul:", callsite("block/dense@main"(#library) at callsite(#user at #script))])
  return %m : tensor<*xf32>
}
