// RUN: graft-opt %s --expand-operators --split-input-file --verify-diagnostics

func.func @activation(%a: tensor<2xf32>) {
  // expected-error @below {{the attribute 'act_type' is required; it is one of relu, sigmoid, softrelu, softsign or tanh}}
  %y = graft.operator "mxnet.Activation"(%a) {}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @activation(%a: tensor<2xf32>) {
  // expected-error @below {{'act_type' must be one of relu, sigmoid, softrelu, softsign or tanh, but got 'swish'}}
  %y = graft.operator "mxnet.Activation"(%a) {act_type = "swish"}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @activation(%a: tensor<2xf32>) {
  // expected-error @below {{there is no attribute 'act_typ'; did you mean 'act_type'?}}
  %y = graft.operator "mxnet.Activation"(%a) {act_typ = "relu"}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @activation(%a: tensor<2xi32>) {
  // expected-error @below {{tanh is not defined on i32}}
  %y = graft.operator "mxnet.Activation"(%a) {act_type = "tanh"}
      : (tensor<2xi32>) -> !graft.partial<"?">
  return
}

// -----

func.func @elemwise_add(%a: tensor<2xf32>) {
  // expected-error @below {{takes 2 inputs (lhs and rhs), but got 1}}
  %y = graft.operator "mxnet.elemwise_add"(%a) {}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @elemwise_add(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{'rhs' must have type f32[2], but got f32[3]}}
  %y = graft.operator "mxnet.elemwise_add"(%a, %b) {}
      : (tensor<2xf32>, tensor<3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @clip(%a: tensor<2xf32>) {
  // expected-error @below {{'a_min' must be a number, but got 'low'}}
  %y = graft.operator "mxnet.clip"(%a) {a_min = "low", a_max = "1"}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @leakyrelu(%a: tensor<2x3xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{cannot broadcast the shape [4] to [2,3]}}
  %y = graft.operator "mxnet.LeakyReLU"(%a, %b) {act_type = "prelu"}
      : (tensor<2x3xf32>, tensor<4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @leakyrelu(%a: tensor<2x3xf32>, %b: tensor<1x1x3xf32>) {
  // expected-error @below {{'gamma' must have a slope for each channel of f32[2,3], but got f32[1,1,3]}}
  %y = graft.operator "mxnet.LeakyReLU"(%a, %b) {act_type = "prelu"}
      : (tensor<2x3xf32>, tensor<1x1x3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @softmax(%a: tensor<2x3xf32>) {
  // expected-error @below {{the axis must be in [-2, 2) for a tensor of type f32[2,3], but got 2}}
  %y = graft.operator "mxnet.softmax"(%a) {axis = "2"}
      : (tensor<2x3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @softmax(%a: tensor<2xf32>) {
  // expected-error @below {{'dtype' must be a float type, but got i32}}
  %y = graft.operator "mxnet.softmax"(%a) {dtype = "int32"}
      : (tensor<2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @softmax(%a: tensor<2xi32>) {
  // expected-error @below {{'data' must hold floats, but got i32[2]}}
  %y = graft.operator "mxnet.softmax"(%a) {}
      : (tensor<2xi32>) -> !graft.partial<"?">
  return
}

// -----

func.func @batchnorm(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>, %d: tensor<3xf32>, %e: tensor<3xf32>) {
  // expected-error @below {{'data' must have an axis 2, but has type f32[2,3]}}
  %y = graft.operator "mxnet.BatchNorm"(%a, %b, %c, %d, %e) {axis = "2"}
      : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @batchnorm(%a: tensor<2x3xf16>, %b: tensor<3xf16>, %c: tensor<3xf16>, %d: tensor<3xf16>, %e: tensor<3xf16>) {
  // expected-error @below {{'gamma' must have type f32[3], but got f16[3]}}
  %y = graft.operator "mxnet.BatchNorm"(%a, %b, %c, %d, %e) {}
      : (tensor<2x3xf16>, tensor<3xf16>, tensor<3xf16>, tensor<3xf16>, tensor<3xf16>) -> !graft.partial<"?">
  return
}

// -----

func.func @batch_dot(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @below {{inputs must have rank 3 or more, but got f32[2,2] and f32[2,2]}}
  %y = graft.operator "mxnet.batch_dot"(%a, %b) {}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @batch_dot(%a: tensor<1x2x3xf32>, %b: tensor<1x2x3xf32>) {
  // expected-error @below {{matrices must agree in their batch and inner sizes, but got [1,2,3] and [1,2,3]}}
  %y = graft.operator "mxnet.batch_dot"(%a, %b) {}
      : (tensor<1x2x3xf32>, tensor<1x2x3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @convolution(%a: tensor<1x1x4xf32>, %b: tensor<1x1x1xf32>) {
  // expected-error @below {{'kernel' must be at least 1, but got '(0,)'}}
  %y = graft.operator "mxnet.Convolution"(%a, %b) {kernel = "(0,)", num_filter = "1", no_bias = "1"}
      : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @convolution(%a: tensor<1x1x4xf32>, %b: tensor<1x1x1xf32>) {
  // expected-error @below {{'kernel' must not be empty}}
  %y = graft.operator "mxnet.Convolution"(%a, %b) {kernel = "()", num_filter = "1", no_bias = "1"}
      : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @convolution(%a: tensor<1x2x4xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @below {{'num_group' must divide 'num_filter', but got 2 and 3}}
  %y = graft.operator "mxnet.Convolution"(%a, %b) {kernel = "1", num_filter = "3", num_group = "2", no_bias = "1"}
      : (tensor<1x2x4xf32>, tensor<3x1x1xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @convolution(%a: tensor<1x3x4xf32>, %b: tensor<2x1x1xf32>) {
  // expected-error @below {{'num_group' must divide the 3 channels of 'data', but got 2}}
  %y = graft.operator "mxnet.Convolution"(%a, %b) {kernel = "1", num_filter = "2", num_group = "2", no_bias = "1"}
      : (tensor<1x3x4xf32>, tensor<2x1x1xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @convolution(%a: tensor<1x1x4xf32>, %b: tensor<1x1x3xf32>) {
  // expected-error @below {{the window must fit within the padded input, but it spans 5 where that has 4}}
  %y = graft.operator "mxnet.Convolution"(%a, %b) {kernel = "3", dilate = "2", num_filter = "1", no_bias = "1"}
      : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x1x4xf32>) {
  // expected-error @below {{'stride' must have 1 entries, one for each axis of space, but got [1, 1]}}
  %y = graft.operator "mxnet.Pooling"(%a) {kernel = "2", stride = "(1,1)"}
      : (tensor<1x1x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x1x4x4xf32>) {
  // expected-error @below {{'kernel' must have a size for each axis of f32[1,1,4,4] other than the batch and the channels, but got [2]}}
  %y = graft.operator "mxnet.Pooling"(%a) {kernel = "2"}
      : (tensor<1x1x4x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x4x4xf32>) {
  // expected-error @below {{'layout' has 4 axes, but 'data' has type f32[1,4,4]}}
  %y = graft.operator "mxnet.Pooling"(%a) {kernel = "2", layout = "NHWC"}
      : (tensor<1x4x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x1x4xf32>) {
  // expected-error @below {{'p_value' must be 1, 2 or 3 for lp pooling, but got None}}
  %y = graft.operator "mxnet.Pooling"(%a) {kernel = "2", pool_type = "lp"}
      : (tensor<1x1x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x1x4xf32>) {
  // expected-error @below {{'pooling_convention' same needs one axis of space and no 'pad', but 'data' has type f32[1,1,4]}}
  %y = graft.operator "mxnet.Pooling"(%a) {kernel = "2", pad = "1", pooling_convention = "same"}
      : (tensor<1x1x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @pooling(%a: tensor<1x4xf32>) {
  // expected-error @below {{'data' must have a batch, channels and an axis of space, but has type f32[1,4]}}
  %y = graft.operator "mxnet.Pooling"(%a) {global_pool = "1"}
      : (tensor<1x4xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{'shape' or 'target_shape' must be given}}
  %y = graft.operator "mxnet.Reshape"(%a) {}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{a reshape must keep the number of elements, but [6] has 6 and [4,1] has 4}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(4,-1)"}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{only one size can be inferred, but 2 are left open}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(-1,-1)"}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<0x2xf32>) {
  // expected-error @below {{no size can be inferred beside a size of 0}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(0,-1)"}
      : (tensor<0x2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{'shape' [0, 0] reads more axes than [6] has}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(0,0)"}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{the code that splits must be followed by two sizes, but 'shape' is [-4, 2]}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(-4,2)"}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @below {{cannot split a size of 6 as 'shape' [-4, 4, -1] says}}
  %y = graft.operator "mxnet.Reshape"(%a) {shape = "(-4,4,-1)"}
      : (tensor<6xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @concat(%a: tensor<1x2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @below {{'num_args' is 3, but there are 2 inputs}}
  %y = graft.operator "mxnet.Concat"(%a, %b) {num_args = "3"}
      : (tensor<1x2xf32>, tensor<1x2xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @zeros() {
  // expected-error @below {{the output would have the impossible type f32[4294967296,4294967296]}}
  %y = graft.operator "mxnet._zeros"() {shape = "(4294967296,4294967296)"}
      : () -> !graft.partial<"?">
  return
}

// -----

func.func @rnn(%a: tensor<1x1x1xf32>, %b: tensor<12xf32>, %c: tensor<1x1x1xf32>) {
  // expected-error @below {{projection and clipping need 'mode' lstm}}
  %y = graft.operator "mxnet.RNN"(%a, %b, %c) {mode = "gru", state_size = "1", num_layers = "1", projection_size = "1"}
      : (tensor<1x1x1xf32>, tensor<12xf32>, tensor<1x1x1xf32>) -> !graft.partial<"?">
  return
}

// -----

func.func @rnn(%a: tensor<1x1x1xf32>, %b: tensor<16xf32>, %c: tensor<1x1x1xf32>, %d: tensor<1x1x1xf32>) {
  // expected-error @below {{'lstm_state_clip_min' and 'lstm_state_clip_max' must be given together}}
  %y = graft.operator "mxnet.RNN"(%a, %b, %c, %d) {mode = "lstm", state_size = "1", num_layers = "1", lstm_state_clip_min = "0"}
      : (tensor<1x1x1xf32>, tensor<16xf32>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> !graft.partial<"?">
  return
}
