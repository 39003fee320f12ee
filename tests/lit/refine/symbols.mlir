// RUN: irtool shapes %s --input x=n,h,6 --input y=m,h,6 | FileCheck %s
// RUN: irtool shapes %s --input x=n,h,6 --input y=m,h,6 --json | FileCheck %s --check-prefix=EXACT

!any = tensor<*xf32>
!ints = tensor<*xi32>

func.func @main(%x: !any {tf._user_specified_name = "x"}, %y: !any {tf._user_specified_name = "y"}, %kernel: tensor<3x1x6x4xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // CHECK: %joined{{.*}} [n + m, h, 6]
  %joined = "tf.ConcatV2"(%x, %y, %zero) : (!any, !any, tensor<i32>) -> !any

  %margins = "tf.Const"() {value = dense<[[0, 0], [1, 2], [0, 0]]> : tensor<3x2xi32>} : () -> tensor<3x2xi32>
  // CHECK: %padded{{.*}} [n, h + 3, 6]
  %padded = "tf.Pad"(%x, %margins) : (!any, tensor<3x2xi32>) -> !any

  %pairs = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  // CHECK: %flat{{.*}} [3 * n * h, 2]
  %flat = "tf.Reshape"(%x, %pairs) : (!any, tensor<2xi32>) -> !any

  %rest = "tf.Const"() {value = dense<[-1, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
  %begin = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %all = "tf.Shape"(%x) : (!any) -> !ints
  %batch = "tf.Slice"(%all, %begin, %one) : (!ints, tensor<1xi32>, tensor<1xi32>) -> !ints
  %target = "tf.ConcatV2"(%batch, %rest, %zero) : (!ints, tensor<2xi32>, tensor<i32>) -> !ints
  // CHECK: %unchanged{{.*}} [n, h, 6]
  // EXACT: ["n", "max(1 - n, h)", 6]
  %unchanged = "tf.Reshape"(%x, %target) : (!any, !ints) -> !any

  %image = "tf.ExpandDims"(%x, %two) : (!any, tensor<i32>) -> !any
  // CHECK: %strided{{.*}} [n, (h + 1) // 2, 1, 4]
  %strided = "tf.Conv2D"(%image, %kernel) {padding = "SAME", strides = [1, 2, 1, 1]} : (!any, tensor<3x1x6x4xf32>) -> !any

  // CHECK: %sum{{.*}} [broadcast(n, m), h, 6]
  %sum = "tf.AddV2"(%x, %y) : (!any, !any) -> !any

  %sizes = "tf.Shape"(%x) : (!any) -> !ints
  %doubled = "tf.Mul"(%sizes, %two) : (!ints, tensor<i32>) -> !ints
  // CHECK: %filled{{.*}} [2 * n, 2 * h, 12]
  %filled = "tf.Fill"(%doubled, %zero) : (!ints, tensor<i32>) -> !ints

  // CHECK: %found{{.*}} [n1, 3]
  // CHECK: %picked{{.*}} [n1]
  // CHECK: %found_too{{.*}} [n2, 3]
  %found = "tf.Where"(%x) : (!any) -> tensor<*xi64>
  %picked = "tf.GatherNd"(%x, %found) : (!any, tensor<*xi64>) -> !any
  %found_too = "tf.Where"(%sum) : (!any) -> tensor<*xi64>
  return
}
