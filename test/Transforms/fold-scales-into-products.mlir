// RUN: graft-opt %s --fold-scales-into-products --canonicalize | FileCheck %s

// CHECK-LABEL: @batch_norm
// CHECK: %[[W:.*]] = prim.binary mul %{{.*}} : tensor<4x3xf32>
// CHECK-NEXT: %[[Y:.*]] = prim.matmul %{{.*}}, %[[W]]
// CHECK-NEXT: %[[B:.*]] = prim.broadcast
// CHECK-NEXT: %[[Z:.*]] = prim.binary add %[[Y]], %[[B]]
// CHECK-NEXT: return %[[Z]]
func.func @batch_norm(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %w = prim.weight "w" : tensor<4x3xf32>
  %c = prim.weight "c" : tensor<3xf32>
  %cs = prim.broadcast %c axes [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %0 = prim.matmul %x, %w : (tensor<2x4xf32>, tensor<4x3xf32>) -> tensor<2x3xf32>
  %1 = prim.binary sub %0, %cs : tensor<2x3xf32>
  %2 = prim.binary mul %1, %cs : tensor<2x3xf32>
  %3 = prim.binary add %2, %cs : tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_factor_for_each_row_stays
// CHECK: %[[Y:.*]] = prim.matmul
// CHECK-NEXT: prim.binary mul %[[Y]]
func.func @a_factor_for_each_row_stays(%x: tensor<3x4xf32>) -> tensor<3x3xf32> {
  %w = prim.weight "w" : tensor<4x3xf32>
  %c = prim.weight "c" : tensor<3xf32>
  %cs = prim.broadcast %c axes [0] : (tensor<3xf32>) -> tensor<3x3xf32>
  %0 = prim.matmul %x, %w : (tensor<3x4xf32>, tensor<4x3xf32>) -> tensor<3x3xf32>
  %1 = prim.binary mul %0, %cs : tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}
