// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!variable = tensor<*x!tf_type.resource>

// CHECK-LABEL: @untyped_weight({{.*}}) -> tensor<?x5xf32>
func.func @untyped_weight(%x: tensor<?x9xf32>, %v: !variable, %bias: tensor<5xf32>) -> !any {
  // CHECK: "tf.ReadVariableOp"{{.*}} -> tensor<9x5xf32>
  %w = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  // CHECK: "tf.MatMul"{{.*}} -> tensor<?x5xf32>
  %m = "tf.MatMul"(%x, %w) : (tensor<?x9xf32>, !any) -> !any
  %y = "tf.BiasAdd"(%m, %bias) : (!any, tensor<5xf32>) -> !any
  return %y : !any
}

// TensorFlow prunes the product, so it need not fit.
// CHECK-LABEL: @unused_ops_prove_nothing({{.*}}) -> tensor<?x?xf32>
func.func @unused_ops_prove_nothing(%x: tensor<?x?xf32>, %w: tensor<9x5xf32>) -> !any {
  %m = "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<9x5xf32>) -> !any
  %y = "tf.Tanh"(%x) : (tensor<?x?xf32>) -> !any
  return %y : !any
}

// Either operand may have the size 1.
// CHECK-LABEL: @broadcasting_proves_nothing({{.*}}) -> (tensor<5xf32>, tensor<?xf32>)
func.func @broadcasting_proves_nothing(%x: tensor<?xf32>, %b: tensor<5xf32>) -> (!any, !any) {
  %sum = "tf.AddV2"(%x, %b) : (tensor<?xf32>, tensor<5xf32>) -> !any
  %y = "tf.Tanh"(%x) : (tensor<?xf32>) -> !any
  return %sum, %y : !any, !any
}

// CHECK-LABEL: @read_after_assignment({{.*}}) -> (tensor<*xf32>, tensor<2xf32>, tensor<5xf32>)
func.func @read_after_assignment(%v: !variable, %a: tensor<2xf32>, %b: tensor<5xf32>) -> (!any, !any, !any) {
  %0 = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  "tf.AssignVariableOp"(%v, %a) : (!variable, tensor<2xf32>) -> ()
  %1 = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  "tf.AssignVariableOp"(%v, %b) : (!variable, tensor<5xf32>) -> ()
  %2 = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  return %0, %1, %2 : !any, !any, !any
}

// CHECK-LABEL: @arguments_may_alias({{.*}}) -> tensor<?xf32>
func.func @arguments_may_alias(%v: !variable, %w: !variable, %a: tensor<2xf32>, %b: tensor<5xf32>) -> !any {
  "tf.AssignVariableOp"(%v, %a) : (!variable, tensor<2xf32>) -> ()
  "tf.AssignVariableOp"(%w, %b) : (!variable, tensor<5xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  return %0 : !any
}

// CHECK-LABEL: @a_callee_may_assign({{.*}}) -> tensor<*xf32>
func.func @a_callee_may_assign(%v: !variable, %a: tensor<2xf32>, %b: tensor<5x1xf32>) -> !any {
  "tf.AssignVariableOp"(%v, %a) : (!variable, tensor<2xf32>) -> ()
  "tf.StatefulPartitionedCall"(%v, %b) {f = @assign, config = "", config_proto = "", executor_type = ""} : (!variable, tensor<5x1xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!variable) -> !any
  return %0 : !any
}

func.func private @assign(%v: !variable, %x: !any) {
  "tf.AssignVariableOp"(%v, %x) : (!variable, !any) -> ()
  return
}

// TensorFlow inlines the calls, and then prunes both products.
// CHECK-LABEL: @pruned_across_calls({{.*}}) -> (tensor<?x?xf32>, tensor<?x?xf32>)
func.func @pruned_across_calls(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>, %w: tensor<9x5xf32>) -> (!any, !any) {
  %m = "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<9x5xf32>) -> !any
  %0 = "tf.PartitionedCall"(%x, %m) {f = @ignores_its_second} : (tensor<?x?xf32>, !any) -> !any
  %1:2 = "tf.PartitionedCall"(%y, %w) {f = @with_product} : (tensor<?x?xf32>, tensor<9x5xf32>) -> (!any, !any)
  return %0, %1#0 : !any, !any
}

func.func private @ignores_its_second(%x: !any, %ignored: !any) -> !any {
  return %x : !any
}

func.func private @with_product(%x: !any, %w: !any) -> (!any, !any) {
  %t = "tf.Tanh"(%x) : (!any) -> !any
  %m = "tf.MatMul"(%x, %w) : (!any, !any) -> !any
  return %t, %m : !any, !any
}

// CHECK-LABEL: @learned_in_a_callee({{.*}}) -> (tensor<?x9xf32>, tensor<?x5xf32>)
func.func @learned_in_a_callee(%x: tensor<?x?xf32>, %w: tensor<9x5xf32>) -> (!any, !any) {
  %t = "tf.Tanh"(%x) : (tensor<?x?xf32>) -> !any
  %0:2 = "tf.PartitionedCall"(%x, %w) {f = @product_first} : (tensor<?x?xf32>, tensor<9x5xf32>) -> (!any, !any)
  return %t, %0#0 : !any, !any
}

func.func private @product_first(%x: !any, %w: !any) -> (!any, !any) {
  %m = "tf.MatMul"(%x, %w) : (!any, !any) -> !any
  return %m, %w : !any, !any
}

// CHECK-LABEL: @pruned_with_a_loop_value({{.*}}) -> tensor<?x?xf32>
func.func @pruned_with_a_loop_value(%go: tensor<i1>, %x: tensor<?x?xf32>, %w: tensor<9x5xf32>) -> !any {
  %m = "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<9x5xf32>) -> !any
  %r:2 = "tf.WhileRegion"(%x, %m) ({
  ^test(%a: !any, %b: !any):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^body(%a: !any, %b: !any):
    "tf.Yield"(%a, %b) : (!any, !any) -> ()
  }) {is_stateless = true} : (tensor<?x?xf32>, !any) -> (!any, !any)
  return %r#0 : !any
}

// Waiting for the call does not need its result, so the product is pruned.
// CHECK-LABEL: @pruned_behind_a_control_edge({{.*}}) -> tensor<?x?xf32>
func.func @pruned_behind_a_control_edge(%x: tensor<?x?xf32>, %w: tensor<9x5xf32>) -> !any {
  %r = tf_executor.graph {
    %t, %c0 = tf_executor.island wraps "tf.Tanh"(%x) : (tensor<?x?xf32>) -> !any
    %m, %c1 = tf_executor.island wraps "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<9x5xf32>) -> !any
    %unused, %c2 = tf_executor.island wraps "tf.PartitionedCall"(%m) {f = @hands_back} : (!any) -> !any
    tf_executor.fetch %t, %c2 : !any, !tf_executor.control
  }
  return %r : !any
}

func.func private @hands_back(%x: !any) -> !any {
  return %x : !any
}

// The call's second result gets a cast. To wait for the island is still not to need that result.
// CHECK-LABEL: @pruned_behind_a_cast({{.*}}) -> tensor<*xf32>
func.func @pruned_behind_a_cast(%x: !any, %v: tensor<9x5xf32>) -> !any {
  %w = "tf.Cast"(%v) : (tensor<9x5xf32>) -> !any
  %r = tf_executor.graph {
    %a:2, %done = tf_executor.island {
      %0:2 = func.call @first_and_product(%x, %w) : (!any, !any) -> (!any, !any)
      tf_executor.yield %0#0, %0#1 : !any, !any
    }
    tf_executor.fetch %a#0, %done : !any, !tf_executor.control
  }
  return %r : !any
}

func.func @first_and_product(%x: !any, %w: !any) -> (!any, !any) {
  %m = "tf.MatMul"(%x, %w) : (!any, !any) -> !any
  return %x, %m : !any, !any
}
