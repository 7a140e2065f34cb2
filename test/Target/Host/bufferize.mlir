// RUN: graft-opt %s --bufferize | FileCheck %s

func.func private @k(tensor<4xf32>) -> tensor<4xf32> attributes {prim.kernel}

// CHECK-LABEL: @entry.outputs
// CHECK-SAME: host.names = ["x", "output0", "output1", "output2"]
// CHECK-NEXT: %[[X:.*]] = host.argument %{{.*}}[0]
// CHECK-NEXT: %[[A:.*]] = host.argument %{{.*}}[1]
// CHECK-NEXT: %[[B:.*]] = host.argument %{{.*}}[2]
// CHECK-NEXT: %[[C:.*]] = host.argument %{{.*}}[3]
// CHECK-NEXT: host.launch %{{.*}} @k(%[[X]]) into %[[A]]
// CHECK-NEXT: host.copy %[[A]] to %[[B]] size 16
// CHECK-NEXT: host.copy %[[X]] to %[[C]] size 16
func.func @outputs(%x: tensor<4xf32> {graft.name = "x"}) -> (tensor<2x2xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0 = call @k(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = prim.reshape %0 : (tensor<4xf32>) -> tensor<2x2xf32>
  return %1, %0, %x : tensor<2x2xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @entry.steps_are_views
// CHECK: scf.for %[[I:.*]] =
// CHECK-NEXT: %[[X:.*]] = host.step %{{.*}}[%[[I]]] size 16
// CHECK-NEXT: %[[Y:.*]] = host.step %{{.*}}[%[[I]]] size 16
// CHECK-NEXT: host.launch %{{.*}} @k(%[[X]]) into %[[Y]]
// CHECK-NEXT: }
func.func @steps_are_views(%xs: tensor<9x4xf32>) -> tensor<9x4xf32> {
  %ys = prim.scan state() over(%xs) : (tensor<9x4xf32>) -> tensor<9x4xf32> {
  ^bb0(%x: tensor<4xf32>):
    %y = func.call @k(%x) : (tensor<4xf32>) -> tensor<4xf32>
    prim.yield %y : tensor<4xf32>
  }
  return %ys : tensor<9x4xf32>
}
