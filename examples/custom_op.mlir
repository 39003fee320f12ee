func.func @main(%signals: tensor<?x16000xf32>) -> tensor<*xf32> {
  %0 = "tf.FrameSignal"(%signals) {length = 400, step = 160} : (tensor<?x16000xf32>) -> tensor<*xf32>
  %1 = "tf.Identity"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
