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
            sizesOf(op.getInput()), indices, sum, [&](ArrayRef<Index> inside) {
              return math.binary(op.getKind(), sum, at(op.getInput(), inside));
            });
      });
}

Value ElementEmitter::compute(OverlapAddOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  // The last window that covers the element, and the tap with which it does.
  Indices windows, taps;
  for (auto [index, stride, low] :
       llvm::zip_equal(indicesIn(op, offset), op.getStrides(), op.getLow()))
    std::tie(windows.emplace_back(), taps.emplace_back()) =
        (index + low.value()).divide(builder, stride, lanes);
  Ints sizes(op.getWindow());
  llvm::append_range(sizes, sizesOf(op.getInput()).drop_front());
  return fold(
      op.getOverlaps(), math.identity(BinaryKind::Add, lanes),
      [&](ArrayRef<Index> earlier, Value sum) {
        Indices indices;
        for (auto [tap, steps, stride] :
             llvm::zip_equal(taps, earlier, op.getStrides()))
          indices.push_back(tap + steps * stride);
        for (auto [window, steps] : llvm::zip_equal(windows, earlier))
          indices.push_back(window + steps * -1);
        return guarded(sizes, indices, sum, [&](ArrayRef<Index> inside) {
          return math.binary(BinaryKind::Add, sum,
                             at(op.getInput(), Index::flatten(inside, sizes)));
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

template <typename Op>
ElementEmitter::Indices ElementEmitter::underTap(Op op, ArrayRef<Index> origin,
                                                 ArrayRef<Index> taps,
                                                 int64_t features) {
  Indices indices{origin.front()};
  for (auto [index, tap, stride, dilation, low] :
       llvm::zip(origin.drop_front(), taps, op.getStrides(), op.getDilations(),
                 op.getLow()))
    indices.push_back(index * stride + tap * dilation + -low.value());
  auto groups = static_cast<int64_t>(op.getGroups());
  Index group =
      groups == 1
          ? 0
          : origin.back().divide(builder, features / groups, lanes).first;
  indices.push_back(group * (sizesOf(op.getInput()).back() / groups) +
                    taps.back());
  return indices;
}

Value ElementEmitter::compute(ConvOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  Indices origin = indicesIn(op, offset);
  return fold(sizesOf(op.getFilter()).drop_back(),
              math.identity(BinaryKind::Add, lanes),
              [&](ArrayRef<Index> taps, Value sum) {
                Indices inFilter(taps);
                inFilter.push_back(origin.back());
                return guarded(sizesOf(op.getInput()),
                               underTap(op, origin, taps, sizesOf(op).back()),
                               sum, [&](ArrayRef<Index> inside) {
                                 Value factor = at(op.getInput(), inside);
                                 return math.multiplyAdd(
                                     factor, at(op.getFilter(), inFilter), sum);
                               });
              });
}

Value ElementEmitter::compute(ConvFilterGradOp op, const Index &offset) {
  Arithmetic math = arithmetic(op);
  Indices taps = indicesIn(op, offset);
  Index feature = taps.pop_back_val();
  return fold(sizesOf(op.getCotangent()).drop_back(),
              math.identity(BinaryKind::Add, lanes),
              [&](ArrayRef<Index> pixel, Value sum) {
                Indices origin(pixel);
                origin.push_back(feature);
                return guarded(sizesOf(op.getInput()),
                               underTap(op, origin, taps, sizesOf(op).back()),
                               sum, [&](ArrayRef<Index> inside) {
                                 Value factor = at(op.getInput(), inside);
                                 return math.multiplyAdd(
                                     factor, at(op.getCotangent(), origin),
                                     sum);
                               });
              });
}
