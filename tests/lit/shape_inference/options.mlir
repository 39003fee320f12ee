// RUN: tf-opt %s '-tf-shape-inference=input-arg-shapes=5,3:' | FileCheck %s
// RUN: tf-opt %s '-tf-shape-inference=input-arg-shapes=5,3: max-iterations=1 enable-stablehlo-propagation' | FileCheck %s
// RUN: tf-opt %s '-tf-shape-inference=input-arg-shapes=?,3:7' | FileCheck %s --check-prefix=OPEN
// RUN: not tf-opt %s -tf-shape-inference=input-arg-shapes=5,3 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: not tf-opt %s -tf-shape-inference=input-arg-shapes=5,4: 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: not tf-opt %s -tf-shape-inference=input-arg-shapes=5,x: 2>&1 | FileCheck %s --check-prefix=WORD
// RUN: not tf-opt %s '-tf-shape-inference=input-arg-shapes=*:' 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: echo 'module {}' | not tf-opt -tf-shape-inference=input-arg-shapes=1 2>&1 | FileCheck %s --check-prefix=MAIN

// OPEN: @main(%arg0: tensor<?x3xf32>, %arg1: tensor<7xf32>) -> tensor<?xf32>
// FEW: error: input-arg-shapes gives 1 shapes for 2 arguments
// SIZE: error: input-arg-shapes gives tensor<5x4xf32> for argument 0, which is tensor<?x3xf32>
// WORD: error: 'x' in input-arg-shapes is not a size
// RANK: error: Missing input argument shapes
// MAIN: error: Input shapes provided but no `main` function found.

// CHECK: @main(%arg0: tensor<5x3xf32>, %arg1: tensor<f32>) -> tensor<15xf32>
func.func @main(%x: tensor<?x3xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
  %sizes = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.LegacyCall"(%x, %sizes) {f = @flatten} : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// No constant is copied into the callee.
// CHECK: func.func private @flatten
// CHECK-NEXT: "tf.Reshape"(%arg0, %arg1)
func.func private @flatten(%x: tensor<*xf32>, %sizes: tensor<1xi32>) -> tensor<*xf32> {
  %0 = "tf.Reshape"(%x, %sizes) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
