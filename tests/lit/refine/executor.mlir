// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!control = !tf_executor.control

// CHECK-LABEL: @merge({{.*}}) -> tensor<?x3xf32>
func.func @merge(%p: tensor<i1>, %x: tensor<2x3xf32>) -> !any {
  %r = tf_executor.graph {
    %axis, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %no, %yes, %c1 = tf_executor.Switch %x, %p : (tensor<2x3xf32>, tensor<i1>) -> (!any, !any, !control)
    // CHECK: "tf.ConcatV2"{{.*}} -> tensor<4x3xf32>
    %twice, %c2 = tf_executor.island wraps "tf.ConcatV2"(%yes, %yes, %axis) : (!any, !any, tensor<i32>) -> !any
    %v, %i, %c3 = tf_executor.Merge %no, %twice : !any
    tf_executor.fetch %v : !any
  }
  return %r : !any
}

// CHECK-LABEL: @facts_stay_behind_their_switch({{.*}}) -> (tensor<?x?xf32>, tensor<?x?xf32>)
func.func @facts_stay_behind_their_switch(%p: tensor<i1>, %x: tensor<?x?xf32>, %w: tensor<8x5xf32>) -> (!any, !any) {
  %r:2 = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : (tensor<?x?xf32>, tensor<i1>) -> (!any, !any, !control)
    %m, %c1 = tf_executor.island wraps "tf.MatMul"(%yes, %w) : (!any, tensor<8x5xf32>) -> !any
    %v, %i, %c2 = tf_executor.Merge %no, %m : !any
    %t, %c3 = tf_executor.island wraps "tf.Tanh"(%x) : (tensor<?x?xf32>) -> !any
    tf_executor.fetch %v, %t : !any, !any
  }
  return %r#0, %r#1 : !any, !any
}

// CHECK-LABEL: @loop_grows({{.*}}) -> tensor<?x3xf32>
func.func @loop_grows(%go: tensor<i1>, %x: tensor<2x3xf32>) -> !any {
  %r = tf_executor.graph {
    // CHECK: tf_executor.NextIteration.Source : tensor<?x3xf32>
    %next, %token, %c0 = tf_executor.NextIteration.Source : !any
    %in, %c1 = tf_executor.Enter %x frame "f" : (tensor<2x3xf32>) -> (!any, !control)
    %p, %c2 = tf_executor.Enter %go frame "f" constant : tensor<i1>
    %v, %i, %c3 = tf_executor.Merge %in, %next : !any
    %done, %again, %c4 = tf_executor.Switch %v, %p : !any
    %axis, %c5 = tf_executor.island(%c3) wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %twice, %c6 = tf_executor.island wraps "tf.ConcatV2"(%again, %again, %axis) : (!any, !any, tensor<i32>) -> !any
    tf_executor.NextIteration.Sink [%token] %twice : !any
    %out, %c7 = tf_executor.Exit %done : !any
    tf_executor.fetch %out : !any
  }
  return %r : !any
}

// CHECK-LABEL: @values_cross_islands({{.*}}) -> tensor<?x6xf32>
func.func @values_cross_islands(%x: tensor<?x6xf32>, %v: tensor<f32>) -> !any {
  %r = tf_executor.graph {
    %sizes, %c0 = tf_executor.island {
      %t = "tf.Tanh"(%x) : (tensor<?x6xf32>) -> !any
      %s = "tf.Shape"(%t) : (!any) -> tensor<*xi32>
      tf_executor.yield %s : tensor<*xi32>
    }
    %y, %c1 = tf_executor.island wraps "tf.Fill"(%sizes, %v) : (tensor<*xi32>, tensor<f32>) -> !any
    tf_executor.fetch %y : !any
  }
  return %r : !any
}

// A graph's result has exactly the type of what it fetches, even where more is known of it.
// CHECK-LABEL: @fetches_its_argument(%arg0: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>)
func.func @fetches_its_argument(%x: !any) -> (!any, !any) {
  %r:2 = "tf.PartitionedCall"(%x) {f = @fetches} : (!any) -> (!any, !any)
  return %r#0, %r#1 : !any, !any
}

func.func @fetches(%x: !any) -> (!any, !any) {
  %r:2 = tf_executor.graph {
    %m, %c = tf_executor.island wraps "tf.MatMul"(%x, %x) : (!any, !any) -> !any
    tf_executor.fetch %x, %m : !any, !any
  }
  return %r#0, %r#1 : !any, !any
}

// CHECK-LABEL: @in_a_branch
func.func @in_a_branch(%p: tensor<i1>, %x: tensor<?x?xf32>, %w: tensor<8x5xf32>) -> (!any, !any) {
  %r:2 = "tf.IfRegion"(%p) ({
    %g:2 = tf_executor.graph {
      %m, %c = tf_executor.island wraps "tf.MatMul"(%x, %w) : (tensor<?x?xf32>, tensor<8x5xf32>) -> !any
      // CHECK: tf_executor.fetch {{.*}} : tensor<?x?xf32>, tensor<?x5xf32>
      tf_executor.fetch %x, %m : tensor<?x?xf32>, !any
    }
    "tf.Yield"(%g#0, %g#1) : (tensor<?x?xf32>, !any) -> ()
  }, {
    "tf.Yield"(%x, %x) : (tensor<?x?xf32>, tensor<?x?xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> (!any, !any)
  return %r#0, %r#1 : !any, !any
}
