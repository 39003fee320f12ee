// RUN: tf-opt %s -refine-shapes='input=image=2,8,8,3;@other:0=5' | FileCheck %s
// RUN: irtool shapes %s --input image=batch,h,8,3 --input mask=batch --function main | FileCheck %s --check-prefix=NAMED
// RUN: not irtool shapes %s --input image=2,8,8,4 2>&1 | FileCheck %s --check-prefix=CONTRADICTS
// RUN: not irtool shapes %s --input picture=2 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not irtool shapes %s --input image=2,1.5,8,3 2>&1 | FileCheck %s --check-prefix=MALFORMED

// CHECK: @main(%arg0: tensor<2x8x8x3xf32> {{.*}}) -> (tensor<2x8x8xf32>, tensor<*xf32>)
// CHECK: @other(%arg0: tensor<5xf32>) -> tensor<5xf32>
// NAMED: Placeholder{{ +}}f32{{ +}}[batch]
// NAMED: Sum{{ +}}f32{{ +}}[batch, h, 8]
// CONTRADICTS: error: input 'image=2,8,8,4' contradicts the shape [?,?,?,3]
// MISSING: error: no input is named 'picture'; the inputs are: image, mask, arg0
// MALFORMED: error: '1.5' is not a size
func.func @main(%x: tensor<?x?x?x3xf32> {tf._user_specified_name = "image"}) -> (tensor<*xf32>, tensor<*xf32>) {
  %last = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %grey = "tf.Sum"(%x, %last) : (tensor<?x?x?x3xf32>, tensor<i32>) -> tensor<*xf32>
  %mask = "tf.Placeholder"() : () -> tensor<*xf32> loc("mask")
  return %grey, %mask : tensor<*xf32>, tensor<*xf32>
}

func.func @other(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}
