// RUN: tf-opt %s -split-input-file -verify-diagnostics -allow-unregistered-dialect

func.func @bare_op() {
  tf_executor.graph {
    // expected-error @below {{'tf.NoOp' op unallowed inside a tf_executor.graph region}}
    "tf.NoOp"() : () -> ()
    tf_executor.fetch
  }
  return
}

// -----

func.func @stray_island() {
  // expected-error @below {{'tf_executor.island' op expects parent op 'tf_executor.graph'}}
  %control = tf_executor.island wraps "tf.NoOp"() : () -> ()
  return
}

// -----

func.func @fetches_too_little() {
  %0 = "tf_executor.graph"() ({
    // expected-error @below {{does not have enough operands to cover the graph returned values}}
    "tf_executor.fetch"() : () -> ()
  }) : () -> tensor<f32>
  return
}

// -----

func.func @yields_another_type(%x: tensor<2xf32>) {
  tf_executor.graph {
    %0:2 = "tf_executor.island"() ({
      // expected-error @below {{'tf_executor.yield' op operand #0 type mismatch island results}}
      "tf_executor.yield"(%x) : (tensor<2xf32>) -> ()
    }) : () -> (tensor<*xf32>, !tf_executor.control)
    tf_executor.fetch
  }
  return
}

// -----

func.func @no_predicate(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @below {{'tf_executor.Switch' op expected 2 or more operands, but found 1}}
    %0:3 = "tf_executor.Switch"(%x) : (tensor<f32>) -> (tensor<f32>, tensor<f32>, !tf_executor.control)
    tf_executor.fetch
  }
  return
}

// -----

func.func @no_sink() {
  tf_executor.graph {
    // expected-error @below {{expects a single user for produced token}}
    %0:3 = tf_executor.NextIteration.Source : tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @other_terminator() {
  // expected-note @below {{in custom textual format, the absence of terminator implies 'tf_device.return'}}
  // expected-error @below {{expects regions to end with 'tf_device.return', found 'test.done'}}
  "tf_device.cluster"() ({
    "test.done"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @returns_too_little() {
  // expected-error @below {{number of output types (1) must match the total number of outputs from all regions (0).}}
  %0 = "tf_device.parallel_execute"() ({
    tf_device.return
  }) : () -> tensor<f32>
  return
}

// -----

func.func @merges_two_dtypes(%x: tensor<f32>, %n: tensor<i32>) {
  tf_executor.graph {
    // expected-error @below {{expects all operands to be broadcastable with output type but got 'tensor<i32>' vs 'tensor<f32>'}}
    %0:3 = tf_executor.Merge %x, %n : (tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
    tf_executor.fetch
  }
  return
}

// -----

func.func @data_after_control(%x: tensor<f32>) {
  tf_executor.graph {
    %control = tf_executor.ControlTrigger
    // expected-error @+2 {{found non-control operand #1 after control operand}}
    // expected-error @+1 {{failed to verify that all control inputs must appear after any non-control input}}
    "tf_executor.fetch"(%control, %x) : (!tf_executor.control, tensor<f32>) -> ()
  }
  return
}

// -----

func.func @too_few_devices() {
  // expected-error @below {{expects number of devices (1) to be equal to 'n' (2)}}
  tf_device.replicate {n = 2 : i32, devices = {core = ["/TPU:0"]}} {
    tf_device.return
  }
  return
}
