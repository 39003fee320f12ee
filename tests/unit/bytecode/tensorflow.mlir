// TensorFlow's dialects, whose attributes and types are stored as text.
func.func @main(%x: tensor<2x5xf32>, %v: tensor<!tf_type.resource<tensor<?xf32>>>) -> tensor<*xf32> {
  %result = tf_executor.graph {
    %source:3 = tf_executor.NextIteration.Source : tensor<*xf32>
    %entered:2 = tf_executor.Enter %x frame "loop" parallel_iterations 4 : tensor<2x5xf32>
    tf_executor.NextIteration.Sink [%source#1] %source#0 : tensor<*xf32>
    %product:2 = tf_executor.island wraps "tf.MatMul"(%x, %x) {transpose_b = true, device = ""}
        : (tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<*xf32> loc(fused["MatMul:", "dense/MatMul@main"("model.py":7:1)])
    tf_executor.fetch %product#0 : tensor<*xf32>
  }
  "tf.Unheard"() {shape = #tf_type.shape<2x?>, f = #tf_type.func<@main, {}>} : () -> ()
  %strings = "tf.Const"() {value = dense<["a", "b"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  "tf_device.launch"() ({
    tf_device.return
  }) {device = "CPU:0"} : () -> ()
  return %result : tensor<*xf32>
}
