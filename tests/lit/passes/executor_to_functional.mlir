// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-executor-to-functional-conversion | FileCheck %s

// CHECK-LABEL: func.func @islands
// CHECK-NEXT: %0 = "tf.Neg"(%arg0)
// CHECK-NEXT: %1 = "tf.Abs"(%0)
// CHECK-NEXT: "tf.NoOp"()
// CHECK-NEXT: %2 = "tf.AddV2"(%0, %1)
// CHECK-NEXT: return %2, %arg0 :
func.func @islands(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %r:2 = tf_executor.graph {
    %a:3, %c0 = tf_executor.island {
      %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
      %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %0, %1, %x : tensor<f32>, tensor<f32>, tensor<f32>
    }
    %passed, %c1 = tf_executor.island {
      tf_executor.yield %a#2 : tensor<f32>
    }
    %c2 = tf_executor.island(%c0, %c1) wraps "tf.NoOp"() : () -> ()
    %sum, %c3 = tf_executor.island wraps "tf.AddV2"(%a#0, %a#1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_executor.fetch %sum, %passed, %c2 : tensor<f32>, tensor<f32>, !tf_executor.control
  }
  return %r#0, %r#1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func.func @nested
// CHECK-NEXT: %0 = "tf.Neg"(%arg0)
// CHECK-NEXT: return %0 :
func.func @nested(%x: tensor<f32>) -> tensor<f32> {
  %outer = tf_executor.graph {
    %a, %c0 = tf_executor.island {
      %inner = tf_executor.graph {
        %b, %c1 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
        tf_executor.fetch %b : tensor<f32>
      }
      tf_executor.yield %inner : tensor<f32>
    }
    tf_executor.fetch %a : tensor<f32>
  }
  return %outer : tensor<f32>
}

// -----

func.func @tf1_branch(%x: tensor<*xf32>, %flag: tensor<i1>) {
  tf_executor.graph {
    // expected-error @+1 {{'tf_executor.Switch' op is not supported for lifting out of tf_executor.graph, expected tf_executor.island}}
    %no, %yes, %control = tf_executor.Switch %x, %flag : tensor<*xf32>
    tf_executor.fetch
  }
  return
}
