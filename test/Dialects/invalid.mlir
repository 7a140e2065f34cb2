// RUN: graft-opt %s --split-input-file --verify-diagnostics

func.func @iota_c1() {
  // expected-error @below {{iota must have rank 1 and hold i64, but got f32[3]}}
  %y = prim.iota : tensor<3xf32>
  return
}

// -----

func.func @unary_c1(%a: tensor<3xi32>) {
  // expected-error @below {{exp is not defined on i32}}
  %y = prim.unary exp %a : tensor<3xi32>
  return
}

// -----

func.func @binary_c1(%a: tensor<3xi1>) {
  // expected-error @below {{sub is not defined on bool}}
  %y = prim.binary sub %a, %a : tensor<3xi1>
  return
}

// -----

func.func @broadcast_c1(%a: tensor<2x2xf32>) {
  // expected-error @below {{axes must strictly increase, but got [1, 0]}}
  %y = prim.broadcast %a axes [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @broadcast_c2(%a: tensor<1xf32>) {
  // expected-error @below {{axes [0] of [2,3] must have the input's shape [1]}}
  %y = prim.broadcast %a axes [0] : (tensor<1xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @reshape_c1(%a: tensor<2xf32>) {
  // expected-error @below {{a reshape must keep the number of elements, but [2] has 2 and [3] has 3}}
  %y = prim.reshape %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @transpose_c1(%a: tensor<2x2xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{axes must name each of the input's 2 axes once, but got [0, 0]}}
  %y = prim.transpose %a [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @slice_c1(%a: tensor<2xf32>) {
  // expected-error @below {{a slice of [2] needs 1 starts, strides and sizes}}
  %y = prim.slice %a starts [] strides [1] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @slice_c2(%a: tensor<4xf32>) {
  // expected-error @below {{cannot take 2 elements from 1 in steps of -2 on an axis of size 4}}
  %y = prim.slice %a starts [1] strides [-2] : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_c1(%a: tensor<2xf32>, %b: tensor<f64>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{the padding value must have type f32[], but got f64[]}}
  %y = prim.pad %a with %b low [0] high [0] : (tensor<2xf32>, tensor<f64>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_c2(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{low must be at least 0, but got [-1]}}
  %y = prim.pad %a with %b low [-1] high [0] : (tensor<2xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----

func.func @concat_c1(%a: tensor<2xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{axis must be in [0, 1), but got 1}}
  %y = prim.concat %a axis 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @concat_c2(%a: tensor<1x2xf32>, %b: tensor<1x3xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{inputs may differ only along axis 0, but got f32[1,2] and f32[1,3]}}
  %y = prim.concat %a, %b axis 0 : (tensor<1x2xf32>, tensor<1x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @gather_c1(%a: tensor<0xf32>, %b: tensor<1xi64>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{cannot gather from the empty axis 0 of [0]}}
  %y = prim.gather %a, %b axis 0 : (tensor<0xf32>, tensor<1xi64>) -> tensor<1xf32>
  return
}

// -----

func.func @gather_c2(%a: tensor<2xf32>, %b: tensor<1xi32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{indices must hold i64, but got i32[1]}}
  %y = prim.gather %a, %b axis 0 : (tensor<2xf32>, tensor<1xi32>) -> tensor<1xf32>
  return
}

// -----

func.func @reduce_c1(%a: tensor<2xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{a reduction must be add, mul, max or min, but got sub}}
  %y = prim.reduce sub %a axes [0] : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @reduce_window_c2(%a: tensor<2xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{window must have 1 entries, but got [1,1]}}
  %y = prim.reduce_window add %a window [1, 1] strides [1] low [0] high [0] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @matmul_c1(%a: tensor<2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{operands must have one element type and one rank of at least 2, but got f32[2,2] and f32[2]}}
  %y = prim.matmul %a, %b : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @conv_c4(%a: tensor<1x1x4xf32>, %b: tensor<1x2x3xf32>) {
  // expected-error @below {{failed to infer returned types}}
  // expected-error @below {{2 groups of 2 channels cannot turn 4 channels into 3}}
  %y = prim.conv %a, %b strides [1] dilations [1] low [0] high [0] groups 2 : (tensor<1x1x4xf32>, tensor<1x2x3xf32>) -> tensor<1x1x3xf32>
  return
}

// -----

func.func @packed_matmul_c1(%a: tensor<1x2x3xf32>, %b: tensor<1x1x3x8xf32>) {
  // expected-error @below {{cannot turn the shape [1,2,3] into [1,3,8]}}
  %y = cpu.packed_matmul %a, %b : (tensor<1x2x3xf32>, tensor<1x1x3x8xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @packed_conv_c2(%a: tensor<1x3x2xf32>, %b: tensor<1x1x5x8xf32>) {
  // expected-error @below {{must have 1 packed matrices of 6 by 8, but got the shape [1,1,5,8]}}
  %y = cpu.packed_conv %a, %b window [3] strides [1] dilations [1] low [0] high [0] : (tensor<1x3x2xf32>, tensor<1x1x5x8xf32>) -> tensor<1x1x8xf32>
  return
}

// -----

func.func @packed_in_another_type(%a: tensor<1x2x3xf64>, %b: tensor<1x1x3x8xf16>) {
  // expected-error @below {{cannot multiply f64 by packed f16}}
  %y = cpu.packed_matmul %a, %b : (tensor<1x2x3xf64>, tensor<1x1x3x8xf16>) -> tensor<1x2x8xf64>
  return
}

// -----

func.func @split_tiles_c1(%x: tensor<1x4x6x8xf32>) {
  // expected-error @below {{cannot relate images of the shape [1,4,6,8] to tiles of 2 points in the shape [1,4,3,3,8]}}
  %y = cpu.split_tiles %x vertical dense<1.0> : tensor<1x1xf64> horizontal dense<1.0> : tensor<2x2xf64>
      steps [1, 2] low [0, 0] : (tensor<1x4x6x8xf32>) -> tensor<1x4x3x3x8xf32>
  return
}

// -----

func.func @split_tiles_c2(%x: tensor<1x4x6x8xf32>) {
  // expected-error @below {{must have two positive steps, and two entries in low}}
  %y = cpu.split_tiles %x vertical dense<1.0> : tensor<1x1xf64> horizontal dense<1.0> : tensor<2x2xf64>
      steps [1, 0] low [0, 0] : (tensor<1x4x6x8xf32>) -> tensor<1x4x3x2x8xf32>
  return
}

// -----

func.func @join_tiles_c2(%x: tensor<1x4x3x2x8xf32>) {
  // expected-error @below {{needs [4,4] tiles, but got [4,3]}}
  %y = cpu.join_tiles %x vertical dense<1.0> : tensor<1x1xf64> horizontal dense<1.0> : tensor<2x2xf64>
      : (tensor<1x4x3x2x8xf32>) -> tensor<1x4x7x8xf32>
  return
}

// -----

func.func @scratch_c1() {
  // expected-error @below {{must be a matrix, but got the shape [64]}}
  %y = cpu.scratch images 1 height 8 step 2 slots 4 : tensor<64xf32>
  return
}

// -----

func.func @insert_c1(%x: tensor<2xf32>) {
  // expected-error @below {{cannot put f32[2] into f32[5] at 4 along axis 0}}
  %y = prim.insert %x axis 0 start 4 : (tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @insert_c2(%x: tensor<2xf32>) {
  // expected-error @below {{must have a base of type f32[5], but got f32[2]}}
  %y = prim.insert %x into %x axis 0 start 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @scan_c3(%state: tensor<f32>, %xs: tensor<5xi32>) {
  // expected-error @below {{body must yield 'tensor<f32>'}}
  %y = prim.scan state(%state) over(%xs) : (tensor<f32>, tensor<5xi32>) -> tensor<f32> {
  ^bb0(%sum: tensor<f32>, %x: tensor<i32>):
    prim.yield %x : tensor<i32>
  }
  return
}

// -----

func.func @launch_c1(%call: !host.call, %buffer: !host.buffer) {
  // expected-error @below {{must name a function, but got @absent}}
  host.launch %call @absent() into %buffer
  return
}

// -----

// expected-error @below {{expected a type with an unknown part, such as f32[?,3], but got f32[2]}}
func.func private @complete(!graft.partial<"f32[2]">)

// -----

func.func @scatter_c2(%x: tensor<3xf32>, %i: tensor<3xi64>) {
  // expected-error @below {{a scatter must add, replace, or take a max or min, but got mul}}
  %y = prim.scatter mul %x, %i, %x axis 0 : (tensor<3xf32>, tensor<3xi64>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @reinterpret_c1(%z: tensor<3xcomplex<f32>>) {
  // expected-error @below {{one type must hold the components of the other, but got c64[3] and f64[3,2]}}
  %y = prim.reinterpret %z : (tensor<3xcomplex<f32>>) -> tensor<3x2xf64>
  return
}

// -----

func.func @kernels_see_no_pairs(%z: tensor<3xcomplex<f32>>) {
  // expected-error @below {{expected real numbers, but got c64[3]}}
  %y = prim.binary add %z, %z : tensor<3xcomplex<f32>>
  return
}

// -----

func.func @weight_c1() {
  // expected-error @below {{a weight cannot hold strings, but got str[2]}}
  %w = prim.weight "w" : tensor<2x!prim.string>
  return
}
