// RUN: graft-opt %s --remove-tuples-and-closures | FileCheck %s

!closure = !graft.closure<!graft.builtin<"Add">, tensor<2xf32>>
!pair = tuple<!graft.number<f64>, !graft.const<"text">, tensor<2xf32>>

// CHECK: func private @bound(%[[X:.*]]: tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: return %[[X]]
func.func private @bound(%f: !closure) -> tensor<2xf32> {
  %callee, %x = graft.unpack %f : (!closure) -> (!graft.builtin<"Add">, tensor<2xf32>)
  return %x : tensor<2xf32>
}

// CHECK: @main(%{{.*}}: tensor<f64> {graft.name = "p.0"}, %[[X:.*]]: tensor<2xf32> {graft.name = "p.2"})
// CHECK-SAME: graft.signature = (tuple<
// CHECK-NEXT: call @bound(%[[X]])
// CHECK-NEXT: return
func.func @main(%p: !pair {graft.name = "p"}) -> tensor<2xf32> {
  %n, %s, %x = graft.unpack %p : (!pair) -> (!graft.number<f64>, !graft.const<"text">, tensor<2xf32>)
  %add = graft.value : !graft.builtin<"Add">
  %f = graft.pack partial(%add, %x) : (!graft.builtin<"Add">, tensor<2xf32>) -> !closure
  %y = call @bound(%f) : (!closure) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
