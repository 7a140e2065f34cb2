// RUN: graft-opt %s --specialize-functions | FileCheck %s --implicit-check-not=graft.any

// One copy for each list of types, however often it is called.
// CHECK-LABEL: func.func @main
// CHECK-SAME: -> tuple<tensor<2xf32>, !graft.number<i64>>
// CHECK: call @[[ON_TENSOR:same.[0-9]+]](
// CHECK-NEXT: call @[[ON_TENSOR]](
// CHECK: func private @[[ON_TENSOR]](%{{.*}}: tensor<2xf32>) -> tensor<2xf32>
// CHECK: func private @same.{{.*}}: !graft.const<7 : i64>) -> !graft.const<7 : i64>
// CHECK-NOT: func private
func.func private @same(%x: !graft.any) -> !graft.any {
  return %x : !graft.any
}

func.func @main(%x: tensor<2xf32>) -> !graft.any {
  %f = graft.value : !graft.const<@same>
  %seven = graft.value : !graft.const<7>
  %0 = graft.call %f(%x) : (!graft.const<@same>, tensor<2xf32>) -> !graft.any
  %1 = graft.call %f(%0) : (!graft.const<@same>, !graft.any) -> !graft.any
  %2 = graft.call %f(%seven) : (!graft.const<@same>, !graft.const<7>) -> !graft.any
  %3 = graft.pack tuple(%1, %2) : (!graft.any, !graft.any) -> !graft.any
  return %3 : !graft.any
}
