// RUN: graft-opt %s --expand-hyper-map | FileCheck %s

!nested = tuple<tensor<f32>, !graft.list<tensor<i8>>>

// CHECK-LABEL: @descends_in_reverse
// CHECK: graft.call {{.*}} (!graft.any, tensor<i8>)
// CHECK-NEXT: %[[LIST:.*]] = graft.pack list(
// CHECK-NEXT: %[[FIRST:.*]] = graft.call {{.*}} (!graft.any, tensor<f32>)
// CHECK-NEXT: graft.pack tuple(%[[FIRST]], %[[LIST]])
func.func @descends_in_reverse(%f: !graft.any, %xs: !nested) {
  %0 = graft.hyper_map reverse %f(%xs) : (!graft.any, !nested) -> !graft.any
  return
}

// CHECK-LABEL: @one_level
// CHECK: graft.call {{.*}} (!graft.any, tensor<f32>)
// CHECK-NEXT: graft.call {{.*}} (!graft.any, !graft.list<tensor<i8>>)
// CHECK: graft.hyper_map
func.func @one_level(%f: !graft.any, %xs: !nested, %unknown: !graft.any) {
  %0 = graft.hyper_map shallow %f(%xs) : (!graft.any, !nested) -> !graft.any
  %1 = graft.hyper_map %f(%unknown) : (!graft.any, !graft.any) -> !graft.any
  return
}
