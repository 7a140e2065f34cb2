// RUN: graft-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-SAME: (%[[X:.*]]: tensor
// CHECK-NEXT: return %[[X]]
func.func @identities(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %one = prim.constant dense<1.0> : tensor<f32>
  %ones = prim.broadcast %one axes [] : (tensor<f32>) -> tensor<2x3xf32>
  %0 = prim.binary mul %ones, %x : tensor<2x3xf32>
  %1 = prim.binary div %0, %ones : tensor<2x3xf32>
  %2 = prim.transpose %1 [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %3 = prim.transpose %2 [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %4 = prim.reshape %3 : (tensor<2x3xf32>) -> tensor<6xf32>
  %5 = prim.reshape %4 : (tensor<6xf32>) -> tensor<2x3xf32>
  %6 = prim.pad %5 with %one low [0, 0] high [0, 0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %7 = prim.concat %6 axis 0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %7 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_reversal_is_no_identity
// CHECK-NEXT: prim.slice
func.func @a_reversal_is_no_identity(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = prim.slice %x starts [2] strides [-1] : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @broadcasts_absorb_views
// CHECK-NEXT: %[[Y:.*]] = prim.broadcast %{{.*}} axes [0] : (tensor<3xf32>) -> tensor<3x4x2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @broadcasts_absorb_views(%x: tensor<3xf32>) -> tensor<3x4x2xf32> {
  %0 = prim.broadcast %x axes [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %1 = prim.broadcast %0 axes [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x4xf32>
  %2 = prim.transpose %1 [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %2 : tensor<3x4x2xf32>
}
