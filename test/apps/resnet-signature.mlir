func.func @main(%data: tensor<1x3x224x224xf32>) -> tensor<1x1000xf32> {
  %zero = prim.constant dense<0.0> : tensor<f32>
  %scores = prim.broadcast %zero axes [] : (tensor<f32>) -> tensor<1x1000xf32>
  return %scores : tensor<1x1000xf32>
}
