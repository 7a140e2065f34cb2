// RUN: graft-opt %s --propagate-layouts --canonicalize | FileCheck %s

// CHECK-LABEL: @transposes_cancel
// CHECK-NOT: prim.transpose
// CHECK: prim.broadcast %{{.*}} axes [2]
// CHECK: prim.binary add
// CHECK: prim.reduce_window max %{{.*}} window [1, 2, 1] strides [1, 2, 1] low [0, 0, 0] high [0, 1, 0]
// CHECK: prim.concat %{{.*}} axis 2
// CHECK-NEXT: return
func.func @transposes_cancel(%x: tensor<1x7x3xf32>, %bias: tensor<3xf32>) -> tensor<1x4x6xf32> {
  %0 = prim.transpose %x [0, 2, 1] : (tensor<1x7x3xf32>) -> tensor<1x3x7xf32>
  %1 = prim.broadcast %bias axes [1] : (tensor<3xf32>) -> tensor<1x3x7xf32>
  %2 = prim.binary add %1, %0 : tensor<1x3x7xf32>
  %3 = prim.reduce_window max %2 window [1, 1, 2] strides [1, 1, 2] low [0, 0, 0] high [0, 0, 1] : (tensor<1x3x7xf32>) -> tensor<1x3x4xf32>
  %4 = prim.concat %3, %3 axis 1 : (tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x6x4xf32>
  %5 = prim.transpose %4 [0, 2, 1] : (tensor<1x6x4xf32>) -> tensor<1x4x6xf32>
  return %5 : tensor<1x4x6xf32>
}

// CHECK-LABEL: @a_reduction_absorbs_the_transpose
// CHECK-NEXT: prim.reduce add %{{.*}} axes [1, 2] : (tensor<2x4x5x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: return
func.func @a_reduction_absorbs_the_transpose(%x: tensor<2x4x5x3xf32>) -> tensor<2x3xf32> {
  %0 = prim.transpose %x [0, 3, 1, 2] : (tensor<2x4x5x3xf32>) -> tensor<2x3x4x5xf32>
  %1 = prim.reduce add %0 axes [2, 3] : (tensor<2x3x4x5xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_weight_has_no_say
// CHECK: prim.binary add %{{.*}} : tensor<3x2xf32>
func.func @a_weight_has_no_say(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = prim.weight "w" : tensor<2x3xf32>
  %0 = prim.transpose %w [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = prim.binary add %0, %x : tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
