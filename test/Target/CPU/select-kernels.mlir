// RUN: graft-opt %s --select-cpu-kernels --canonicalize | FileCheck %s
// RUN: graft-opt %s --select-cpu-kernels="vector-bytes=64 vector-registers=32" | FileCheck %s --check-prefix=WIDE

// CHECK-LABEL: @many_rows
// CHECK: cpu.packed_matmul %{{.*}} : (tensor<1x60x5xf32>, tensor<1x8x5x16xf32>) -> tensor<1x60x125xf32>
// WIDE: tensor<1x2x5x64xf32>) -> tensor<1x60x125xf32>
func.func @many_rows(%x: tensor<60x5xf32>, %w: tensor<5x125xf32>) -> tensor<60x125xf32> {
  %0 = prim.matmul %x, %w : (tensor<60x5xf32>, tensor<5x125xf32>) -> tensor<60x125xf32>
  return %0 : tensor<60x125xf32>
}

// One row needs wide panels to keep enough sums in flight.
// CHECK-LABEL: @one_row
// CHECK: cpu.packed_matmul %{{.*}} : (tensor<1x1x5xf32>, tensor<1x2x5x64xf32>)
func.func @one_row(%x: tensor<1x5xf16>, %w: tensor<5x128xf16>) -> tensor<1x128xf16> {
  %0 = prim.matmul %x, %w : (tensor<1x5xf16>, tensor<5x128xf16>) -> tensor<1x128xf16>
  return %0 : tensor<1x128xf16>
}

// CHECK-LABEL: @convolutions
// CHECK: %[[PADDED:.*]] = prim.pad %{{.*}} low [0, 1, 0] high [0, 1, 0]
// CHECK: cpu.packed_conv %[[PADDED]], %{{.*}} window [3] {{.*}} tensor<1x1x12x16xf32>)
// CHECK: cpu.packed_matmul
// CHECK: prim.conv {{.*}} groups 16
func.func @convolutions(%x: tensor<1x12x4xf32>, %dense: tensor<3x4x16xf32>, %pointwise: tensor<1x16x16xf32>,
                        %depthwise: tensor<3x1x16xf32>) -> tensor<1x10x16xf32> {
  %0 = prim.conv %x, %dense strides [1] dilations [1] low [1] high [1] groups 1 : (tensor<1x12x4xf32>, tensor<3x4x16xf32>) -> tensor<1x12x16xf32>
  %1 = prim.conv %0, %pointwise strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x12x16xf32>, tensor<1x16x16xf32>) -> tensor<1x12x16xf32>
  %2 = prim.conv %1, %depthwise strides [1] dilations [1] low [0] high [0] groups 16 : (tensor<1x12x16xf32>, tensor<3x1x16xf32>) -> tensor<1x10x16xf32>
  return %2 : tensor<1x10x16xf32>
}

// CHECK-LABEL: @mostly_padding
// CHECK-NEXT: prim.conv
func.func @mostly_padding(%x: tensor<1x1x1xf32>, %w: tensor<1x1x1xf32>) -> tensor<1x3x1xf32> {
  %0 = prim.conv %x, %w strides [1000000] dilations [1] low [1000000] high [1000000] groups 1 : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x3x1xf32>
  return %0 : tensor<1x3x1xf32>
}
