// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-guarantee-all-funcs-one-use | FileCheck %s

// The first user keeps the function, and the copies of a caller get copies of its callees.
// CHECK-LABEL: func.func @top
// CHECK-NEXT: call @middle()
// CHECK-NEXT: call @middle_0()
// CHECK: func.func @middle()
// CHECK-NEXT: call @leaf()
// CHECK: func.func private @leaf()
// CHECK: func.func private @middle_0()
// CHECK-NEXT: call @leaf_1()
// CHECK: func.func private @leaf_1()
// CHECK-NOT: func.func
func.func @top() {
  call @middle() : () -> ()
  call @middle() : () -> ()
  return
}
func.func @middle() {
  call @leaf() : () -> ()
  return
}
func.func private @leaf()

// -----

// An op is one user however often it names a function, and a name that is taken is skipped.
// CHECK-LABEL: func.func @attributes
// CHECK-NEXT: else_branch = @arm, is_stateless = true, then_branch = @arm}
// CHECK-NEXT: branches = [@arm_1, @arm_0]
// CHECK-NEXT: deep = {f = #tf_type.func<@arm_2, {}>}
func.func @attributes(%flag: tensor<i1>, %index: tensor<i32>) {
  "tf.If"(%flag) {then_branch = @arm, else_branch = @arm, is_stateless = true} : (tensor<i1>) -> ()
  "tf.Case"(%index) {branches = [@arm, @arm_0], is_stateless = true} : (tensor<i32>) -> ()
  "tf.Custom"() {deep = {f = #tf_type.func<@arm, {}>}} : () -> ()
  return
}
func.func private @arm()
func.func private @arm_0()

// -----

// expected-error @+1 {{A recursive call graph cannot be transformed to one use for all functions. Functions in the recursive cycle are: @again}}
module {
  func.func @again(%flag: tensor<i1>) {
    "tf.If"(%flag, %flag) {then_branch = @again, else_branch = @stop, is_stateless = true} : (tensor<i1>, tensor<i1>) -> ()
    return
  }
  func.func private @stop(tensor<i1>)
}
