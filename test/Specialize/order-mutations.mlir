// RUN: graft-opt %s --order-mutations | FileCheck %s

// CHECK: func private @reset(%{{.*}}: tensor<f32>) -> tensor<f32>
// CHECK-NEXT: %[[W:.*]] = prim.weight "constant"
// CHECK-NEXT: return %[[W]]
func.func private @reset() {
  %w = graft.read "constant" : tensor<f32>
  graft.assign "p", %w : tensor<f32>
  return
}

// The earlier read keeps the old value, and the later one sees whichever branch ran.
// CHECK: @main(%{{.*}}: tensor<i64>, %[[P:.*]]: tensor<f32> {graft.state = "p"})
// CHECK-NEXT: %[[AFTER:.*]] = prim.case
// CHECK-NEXT: prim.yield %[[P]]
// CHECK: %[[NEW:.*]] = func.call @reset(%[[P]])
// CHECK-NEXT: prim.yield %[[NEW]]
// CHECK: return %[[P]], %[[AFTER]], %[[AFTER]]
func.func @main(%i: tensor<i64>) -> (tensor<f32>, tensor<f32>) {
  %before = graft.read "p" : tensor<f32>
  prim.case %i : (tensor<i64>) -> () {
    prim.yield
  }, {
    func.call @reset() : () -> ()
    prim.yield
  }
  %after = graft.read "p" : tensor<f32>
  return %before, %after : tensor<f32>, tensor<f32>
}
