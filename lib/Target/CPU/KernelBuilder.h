//===- KernelBuilder.h - Loops, branches, tasks and memory ----------------===//

#ifndef GRAFT_LIB_TARGET_CPU_KERNELBUILDER_H
#define GRAFT_LIB_TARGET_CPU_KERNELBUILDER_H

#include "Index.h"
#include "graft/Support/ElementType.h"

namespace graft::cpu {

/// Builds the body of one kernel. Its loops hand out `Index` values that know
/// their ranges.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Values = SmallVector<mlir::Value>;

  /// `task` is the kernel's argument that says which piece of the work to do.
  KernelBuilder(mlir::Location loc, mlir::Block *body, mlir::Value task);

  /// Adds one task for each point of `grid`, all independent of each other and
  /// of those added before.
  void addTasks(ArrayRef<int64_t> grid,
                function_ref<void(ArrayRef<Index>)> body);
  int64_t taskCount() const { return tasks; }

  void loop(int64_t count, function_ref<void(const Index &)> body);

  /// Loops over the `block`-th run of `size` numbers below `count`.
  void loopOverBlock(const Index &block, int64_t size, int64_t count,
                     function_ref<void(const Index &)> body);

  /// A loop that carries values from step to step.
  Values accumulate(int64_t count, mlir::ValueRange initial,
                    function_ref<Values(const Index &, mlir::ValueRange)> body);

  /// Runs `below` if `index`, which lies in `[0, count)`, is below `boundary`;
  /// otherwise `above`, with the distance from the boundary. Only a side that
  /// can occur is emitted.
  void split(const Index &index, int64_t boundary, int64_t count,
             function_ref<void(const Index &)> below,
             function_ref<void(const Index &)> above);

  /// Loads or stores each lane at its own offset in a flat memref.
  mlir::Value load(mlir::Value buffer, const Index &offset, int64_t lanes);
  void store(mlir::Value value, mlir::Value buffer, const Index &offset);

private:
  void loopBetween(mlir::Value first, mlir::Value end, int64_t count,
                   function_ref<void(const Index &)> body);

  mlir::Value task;
  int64_t tasks = 0;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_KERNELBUILDER_H
