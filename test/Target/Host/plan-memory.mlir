// RUN: graft-opt %s --plan-memory --split-input-file | FileCheck %s
// RUN: graft-opt %s --plan-memory=reuse=false --split-input-file | FileCheck %s --check-prefix=PLAIN

// The largest buffer goes first, and shares its place with those that are dead by then.
// CHECK: host.workspace = 256
// CHECK: size 100 at 0
// CHECK: size 64 at 128
// CHECK: size 1 at 192
// CHECK: size 192 at 0
// PLAIN: host.workspace = 448
func.func @chain(%call: !host.call) {
  %a = host.alloc %call size 100
  %b = host.alloc %call size 64
  %c = host.alloc %call size 1
  host.copy %a to %b size 1
  host.copy %b to %c size 1
  %d = host.alloc %call size 192
  host.copy %c to %d size 1
  return
}

// -----

// What a loop reads lives until the loop ends, even if only through a view.
// CHECK-LABEL: @loop
// CHECK: size 128 at 0
// CHECK: size 64 at 128
// CHECK: size 64 at 192
func.func @loop(%call: !host.call, %zero: index, %two: index, %one: index) {
  %outer = host.alloc %call size 128
  %view = host.step %outer[%one] size 64
  scf.for %i = %zero to %two step %one {
    %first = host.alloc %call size 64
    host.copy %view to %first size 64
    %second = host.alloc %call size 64
    host.copy %first to %second size 64
  }
  return
}
