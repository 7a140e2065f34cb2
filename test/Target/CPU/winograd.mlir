// RUN: graft-opt %s --select-cpu-kernels --canonicalize | FileCheck %s
// RUN: graft-opt %s --select-cpu-kernels=strict | FileCheck %s --check-prefix=DIRECT --implicit-check-not=_tiles

// Tiles of 4x4 have 36 points.
// CHECK-LABEL: @large_image
// CHECK: cpu.split_tiles {{.*}} steps [4, 4] low [1, 1] : (tensor<1x56x56x64xf32>) -> tensor<1x14x14x36x64xf32>
// CHECK: cpu.packed_conv
// CHECK: cpu.join_tiles {{.*}} -> tensor<1x56x56x64xf32>
// DIRECT: cpu.packed_conv %arg0, {{.*}} window [3, 3] {{.*}} low [1, 1] high [1, 1]
func.func @large_image(%x: tensor<1x56x56x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x56x56x64xf32> {
  %y = prim.conv %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1
      : (tensor<1x56x56x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x56x56x64xf32>
  return %y : tensor<1x56x56x64xf32>
}

// Transforming the filter would take longer than the convolution.
// CHECK-LABEL: @few_pixels
// CHECK-NOT: cpu.split_tiles
func.func @few_pixels(%x: tensor<1x3x3x256xf32>, %w: tensor<3x3x256x256xf32>) -> tensor<1x3x3x256xf32> {
  %y = prim.conv %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1
      : (tensor<1x3x3x256xf32>, tensor<3x3x256x256xf32>) -> tensor<1x3x3x256xf32>
  return %y : tensor<1x3x3x256xf32>
}

// CHECK-LABEL: @filter_gradient
// CHECK-COUNT-2: cpu.split_tiles
// CHECK: cpu.strided_matmul
// CHECK: cpu.join_tiles
func.func @filter_gradient(%x: tensor<16x16x16x64xf32>, %dy: tensor<16x16x16x64xf32>) -> tensor<3x3x64x64xf32> {
  %dw = prim.conv_filter_grad %x, %dy strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1
      : (tensor<16x16x16x64xf32>, tensor<16x16x16x64xf32>) -> tensor<3x3x64x64xf32>
  return %dw : tensor<3x3x64x64xf32>
}
