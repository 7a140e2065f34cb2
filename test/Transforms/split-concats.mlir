// RUN: graft-opt %s --split-concats | FileCheck %s

// CHECK-LABEL: @growing
// CHECK-SAME: (%[[X:.*]]: tensor<64x32xf32>)
// CHECK: %[[A:.*]] = prim.unary exp %[[X]]
// CHECK: %[[ONE:.*]] = prim.insert %[[X]] axis 1 start 0 : {{.*}} -> tensor<64x128xf32>
// CHECK: %[[TWO:.*]] = prim.insert %[[A]] into %[[ONE]] axis 1 start 32
// CHECK: %[[HALF:.*]] = prim.slice %[[TWO]] {{.*}} -> tensor<64x64xf32>
// CHECK: %[[B:.*]] = prim.unary exp %[[HALF]]
// CHECK: %[[ALL:.*]] = prim.insert %[[B]] into %[[TWO]] axis 1 start 64
// CHECK: return %[[ALL]]
func.func @growing(%x: tensor<64x32xf32>) -> tensor<64x128xf32> {
  %a = prim.unary exp %x : tensor<64x32xf32>
  %half = prim.concat %x, %a axis 1 : (tensor<64x32xf32>, tensor<64x32xf32>) -> tensor<64x64xf32>
  %b = prim.unary exp %half : tensor<64x64xf32>
  %all = prim.concat %half, %b axis 1 : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x128xf32>
  return %all : tensor<64x128xf32>
}

// CHECK-LABEL: @small_parts
// CHECK-NOT: prim.insert
func.func @small_parts(%x: tensor<8xf32>) -> tensor<16xf32> {
  %a = prim.unary exp %x : tensor<8xf32>
  %all = prim.concat %x, %a axis 0 : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  return %all : tensor<16xf32>
}

// CHECK-LABEL: @no_copy_to_spare
// CHECK-NOT: prim.insert
func.func @no_copy_to_spare(%x: tensor<4096xf32>, %y: tensor<4096xf32>) -> tensor<8192xf32> {
  %all = prim.concat %x, %y axis 0 : (tensor<4096xf32>, tensor<4096xf32>) -> tensor<8192xf32>
  return %all : tensor<8192xf32>
}
