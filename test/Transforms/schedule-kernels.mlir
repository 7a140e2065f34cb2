// RUN: graft-opt %s --schedule-kernels | FileCheck %s

!large = tensor<1024xf32>
!small = tensor<4xf32>

func.func private @grow(!small) -> !large attributes {prim.kernel}
func.func private @shrink(!large) -> !small attributes {prim.kernel}
func.func private @update(!large, !small) -> !small attributes {prim.kernel}
func.func private @other(!small) -> !small attributes {prim.kernel}

// A kernel that frees memory moves up, but an update stays after the last read of what it replaces.
// CHECK-LABEL: @main
// CHECK-NEXT: @grow
// CHECK-NEXT: @shrink
// CHECK-NEXT: @grow
// CHECK-NEXT: @other
// CHECK-NEXT: @update
// CHECK-NEXT: @other
func.func @main(%x: !small, %w: !small) -> (!small, !small, !small, !small) {
  %a = call @grow(%x) : (!small) -> !large
  %b = call @grow(%x) : (!small) -> !large
  %read = call @other(%w) : (!small) -> !small
  %late = call @other(%x) : (!small) -> !small
  %sum = call @shrink(%a) : (!large) -> !small
  %next = call @update(%b, %w) : (!large, !small) -> !small
  return %read, %late, %sum, %next : !small, !small, !small, !small
}
