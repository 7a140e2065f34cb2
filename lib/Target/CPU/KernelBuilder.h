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
  using VectorBody = function_ref<void(const Index &position, int64_t lanes)>;

  /// `count` vectors of `lanes` each, from `first` on.
  struct Run {
    Dim first;
    Dim count;
    int64_t lanes;
  };

  /// Covers `size` elements with whole vectors and then a tail: one narrower
  /// vector, or if the size is named, ever narrower ones.
  static SmallVector<Run> runsOver(Dim size, int64_t lanes);

  /// `task` is the kernel's argument that says which piece of the work to do.
  KernelBuilder(mlir::Location loc, mlir::Block *body, mlir::Value task);

  /// Adds one task for each point of `grid`, all independent of each other and
  /// of those added before.
  void addTasks(const Shape &grid, function_ref<void(ArrayRef<Index>)> body);
  Dim taskCount() const { return tasks; }

  mlir::Value valueOf(Dim size) {
    return indexValue(*this, getIndexType(), size);
  }

  void loop(Dim count, function_ref<void(const Index &)> body);

  /// Loops from `first` up to `end`, which is at most `count`.
  void loopBetween(const Index &first, const Index &end, Dim count,
                   function_ref<void(const Index &)> body);

  /// The lanes of one of the vectors of `run`, which is one of those over
  /// `size`.
  Index positionIn(const Run &run, const Index &vector, Dim size);

  /// Visits the elements of the `number`-th vector of `size` elements, which
  /// may be their tail.
  void visitVector(const Index &number, Dim size, int64_t lanes,
                   VectorBody body);

  /// Runs `body` with the value of `index`, whose range is a few integers. The
  /// greatest is tried first.
  void dispatch(const Index &index, function_ref<void(int64_t)> body);

  /// Loops over the `block`-th run of `size` numbers below `count`.
  void loopOverBlock(const Index &block, Dim size, Dim count,
                     function_ref<void(const Index &)> body);

  /// A loop that carries values from step to step.
  Values accumulate(Dim count, mlir::ValueRange initial,
                    function_ref<Values(const Index &, mlir::ValueRange)> body);

  /// Runs `below` if `index`, which lies in `[0, count)`, is below `boundary`;
  /// otherwise `above`, with the distance from the boundary. Only a side that
  /// can occur is emitted.
  void split(const Index &index, Dim boundary, Dim count,
             function_ref<void(const Index &)> below,
             function_ref<void(const Index &)> above);

  /// Loads or stores each lane at its own offset in a flat memref.
  /// The elements of `buffer` from `offset` on.
  mlir::Value viewFrom(mlir::Value buffer, const Index &offset);
  mlir::Value load(mlir::Value buffer, const Index &offset, int64_t lanes);
  void store(mlir::Value value, mlir::Value buffer, const Index &offset);

private:
  mlir::Value task;
  Dim tasks = 0;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_KERNELBUILDER_H
