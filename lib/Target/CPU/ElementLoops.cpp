//===- ElementLoops.cpp - Primitives that loop for each element -----------===//
//
// The part of `ElementEmitter` for reductions, windows and products.
//
//===----------------------------------------------------------------------===//

#include "ElementEmitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using namespace graft::prim;

Value ElementEmitter::fold(ArrayRef<int64_t> extents, Value initial,
                           Step step) {
  Indices position(extents.size());
  std::function<Value(size_t, Value)> nest = [&](size_t axis,
                                                 Value accumulator) {
    if (axis == extents.size())
      return scoped(lanes, [&] { return step(position, accumulator); });
    auto advance = [&](const Index &index,
                       ValueRange carried) -> KernelBuilder::Values {
      position[axis] = index;
      return {nest(axis + 1, carried.front())};
    };
    if (llvm::product_of(extents.drop_front(axis)) > options.unrollLimit)
      return builder.accumulate(extents[axis], accumulator, advance).front();
    for (int64_t index : llvm::seq(extents[axis]))
      accumulator = advance(index, accumulator).front();
    return accumulator;
  };
  return llvm::is_contained(extents, 0) ? initial : nest(0, initial);
}

/// Reduces with the lanes along the last of `extents`, whose elements are
/// neighbours.
Value ElementEmitter::reduceAcrossLanes(
    ReduceOp op, ArrayRef<int64_t> extents,
    function_ref<Index(ArrayRef<Index>)> offsetOf) {
  Arithmetic math = arithmetic(op);
  auto reduceRun = [&](int64_t first, int64_t vectors, int64_t width) {
    Ints steps(extents);
    steps.back() = vectors;
    return math.combineLanes(
        op.getKind(), scoped(width, [&] {
          return fold(steps, math.identity(op.getKind(), width),
                      [&](ArrayRef<Index> position, Value sum) {
                        Indices spread(position);
                        spread.back() =
                            spread.back() * width + Index::lane(width) + first;
                        return math.binary(op.getKind(), sum,
                                           at(op.getInput(), offsetOf(spread)));
                      });
        }));
  };
  int64_t width = std::min(options.reductionLanes, extents.back()),
          tail = extents.back() % width;
  Value total = reduceRun(0, extents.back() / width, width);
  return tail == 0 ? total
                   : math.binary(op.getKind(), total,
                                 reduceRun(extents.back() - tail, 1, tail));
}

Value ElementEmitter::compute(ReduceOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  ArrayRef<int64_t> sizes = sizesOf(op.getInput());
  if (llvm::is_contained(sizes, 0))
    return math.identity(op.getKind(), lanes);

  SmallVector<int64_t> strides = computeStrides(sizes);
  Index base;
  for (auto [index, axis] : llvm::zip_equal(
           indicesIn(op, offset), otherAxes(op.getAxes(), std::ssize(sizes))))
    base = base + index * strides[axis];
  // Neighbouring axes become one loop.
  Ints extents, steps;
  for (int64_t axis : op.getAxes()) {
    int64_t outer = 1;
    if (!steps.empty() && steps.back() == strides[axis] * sizes[axis]) {
      outer = extents.pop_back_val();
      steps.pop_back();
    }
    extents.push_back(outer * sizes[axis]);
    steps.push_back(strides[axis]);
  }
  auto offsetOf = [&](ArrayRef<Index> position) {
    Index sum = base;
    for (auto [index, step] : llvm::zip_equal(position, steps))
      sum = sum + index * step;
    return sum;
  };

  if (lanes == 1 && options.reductionLanes > 1 && !steps.empty() &&
      steps.back() == 1)
    return reduceAcrossLanes(op, extents, offsetOf);
  return fold(extents, math.identity(op.getKind(), lanes),
              [&](ArrayRef<Index> position, Value sum) {
                return math.binary(op.getKind(), sum,
                                   at(op.getInput(), offsetOf(position)));
              });
}

Value ElementEmitter::compute(ReduceWindowOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  Indices origin = indicesIn(op, offset);
  return fold(
      op.getWindow(), math.identity(op.getKind(), lanes),
      [&](ArrayRef<Index> taps, Value sum) {
        Indices indices;
        for (auto [index, tap, stride, low] :
             llvm::zip_equal(origin, taps, op.getStrides(), op.getLow()))
          indices.push_back(index * stride + tap + -low.value());
        return guarded(
            op.getInput(), indices, sum, [&](ArrayRef<Index> inside) {
              return math.binary(op.getKind(), sum, at(op.getInput(), inside));
            });
      });
}

Value ElementEmitter::compute(MatMulOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  Indices indices = indicesIn(op, offset);
  return fold(sizesOf(op.getLhs()).back(),
              math.identity(BinaryKind::Add, lanes),
              [&](ArrayRef<Index> inner, Value sum) {
                Indices left = indices, right = indices;
                left.back() = right[right.size() - 2] = inner.front();
                Value factor = at(op.getLhs(), left);
                return math.multiplyAdd(factor, at(op.getRhs(), right), sum);
              });
}

Value ElementEmitter::compute(ConvOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  Indices origin = indicesIn(op, offset);
  // The window's axes and then the group's channels, which is the order of the
  // filter.
  ArrayRef<int64_t> extents = sizesOf(op.getFilter()).drop_back();
  const Index &feature = origin.back();
  auto groups = static_cast<int64_t>(op.getGroups());
  Index group =
      groups == 1
          ? 0
          : feature.divide(builder, sizesOf(op).back() / groups, lanes).first;

  return fold(extents, math.identity(BinaryKind::Add, lanes),
              [&](ArrayRef<Index> taps, Value sum) {
                Indices inInput{origin.front()}, inFilter(taps);
                for (auto [index, tap, stride, dilation, low] :
                     llvm::zip(llvm::drop_begin(origin), taps, op.getStrides(),
                               op.getDilations(), op.getLow()))
                  inInput.push_back(index * stride + tap * dilation +
                                    -low.value());
                inInput.push_back(group * extents.back() + taps.back());
                inFilter.push_back(feature);
                return guarded(op.getInput(), inInput, sum,
                               [&](ArrayRef<Index> inside) {
                                 Value factor = at(op.getInput(), inside);
                                 return math.multiplyAdd(
                                     factor, at(op.getFilter(), inFilter), sum);
                               });
              });
}
