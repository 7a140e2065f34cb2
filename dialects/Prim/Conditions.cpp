//===- Conditions.cpp - What named dimensions must satisfy ----------------===//

#include "Prim/Conditions.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

namespace {
struct Collector {
  template <typename... Args>
  void need(Dim margin, const char *format, const Args &...args) {
    if (!provablyAtMost(0, margin))
      conditions.push_back({margin, formatv(format, args...)});
  }

  template <typename... Args>
  void needEqual(Dim lhs, Dim rhs, const char *format, const Args &...args) {
    need(lhs - rhs, format, args...);
    need(rhs - lhs, format, args...);
  }

  /// A window takes a position exactly if it fits. One of size 1 needs none, so
  /// that a batch may be empty.
  void needFit(ArrayRef<Dim> positions, ArrayRef<Dim> window) {
    for (auto [count, size] : llvm::zip(positions, window))
      if (size != 1)
        need(count - 1, "the window must fit within the padded input");
  }

  void operator()(RequireOp op) {
    needEqual(op.getLhs(), op.getRhs(), "the sizes {0} and {1} must be equal",
              op.getLhs(), op.getRhs());
  }

  void operator()(ReshapeOp op) {
    Shape from = shapeOf(op.getInput()), to = shapeOf(op);
    needEqual(from.numElements(), to.numElements(),
              "the shapes {0} and {1} must have equally many elements", from,
              to);
  }

  void operator()(SliceOp op) {
    for (auto [size, count, start, stride] :
         llvm::zip_equal(shapeOf(op.getInput()), shapeOf(op), op.getStarts(),
                         op.getStrides())) {
      Dim last = start + (count - 1) * stride;
      for (Dim margin :
           {stride > 0 ? start : last, size - 1 - (stride > 0 ? last : start)})
        need(provablyAtMost(0, margin) ? 0 : largerOf(margin, 0 - count),
             "cannot take {0} elements from {1} in steps of {2} on an axis of "
             "size {3}",
             count, start, stride, size);
    }
  }

  SmallVector<Condition> conditions;
};
} // namespace

static bool isNamed(Type type) {
  return isa<RankedTensorType>(type) &&
         !cast<RankedTensorType>(type).hasStaticShape();
}

bool prim::hasNamedSizes(Operation *op) {
  auto find = [](Operation *inner) {
    bool found = isa<SizeOp, RequireOp>(inner) ||
                 llvm::any_of(inner->getOperandTypes(), isNamed) ||
                 llvm::any_of(inner->getResultTypes(), isNamed) ||
                 llvm::any_of(inner->getAttrs(), [](NamedAttribute attribute) {
                   auto sizes = dyn_cast<DimsAttr>(attribute.getValue());
                   auto size = dyn_cast<DimAttr>(attribute.getValue());
                   return (sizes && !Shape(sizes.getDims()).isFixed()) ||
                          (size && !size.getDim().isFixed());
                 });
    return found ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(find).wasInterrupted();
}

SmallVector<Condition> prim::conditionsOf(const TensorSpec &spec) {
  Collector collector;
  for (Dim size : spec.shape)
    collector.need(size, "the size {0} must not be negative", size);
  collector.need(TensorSpec::maxBytes / traits(spec.element).bytes -
                     spec.shape.numElements(),
                 "a tensor of type {0} is too large", spec);
  return collector.conditions;
}

SmallVector<Condition> prim::conditionsOf(Operation *op) {
  Collector collector;
  TypeSwitch<Operation *>(op)
      .Case<RequireOp, ReshapeOp, SliceOp>(
          [&](auto known) { collector(known); })
      .Case<GatherOp, ScatterOp>([&](auto indexing) {
        collector.need(
            shapeOf(indexing.getInput())[indexing.getAxis()] -
                smallerOf(shapeOf(indexing.getIndices()).numElements(), 1),
            "cannot index an empty axis");
      })
      .Case([&](ReduceWindowOp pool) {
        collector.needFit(shapeOf(pool), Shape::of(pool.getWindow()));
      })
      .Case([&](UnfoldOp unfold) {
        collector.needFit(shapeOf(unfold).from(1),
                          Shape::of(unfold.getWindow()));
      })
      .Case([&](ConvOp conv) {
        collector.needFit(shapeOf(conv).from(1),
                          shapeOf(conv.getFilter()).dropBack(2));
      });
  return collector.conditions;
}

Ranges::Ranges(ModuleOp module)
    : ranges(module->getAttrOfType<DictionaryAttr>(PrimDialect::rangesAttr)),
      measured(
          module->getAttrOfType<DictionaryAttr>(PrimDialect::measuredAttr)) {}

std::optional<std::pair<int64_t, int64_t>>
Ranges::stated(StringRef name) const {
  auto range = ranges ? ranges.getAs<DenseI64ArrayAttr>(name) : nullptr;
  return range && range.size() == 2
             ? std::optional(std::pair(range[0], range[1]))
             : std::nullopt;
}

Dim Ranges::bound(Dim size, bool isUpper, bool usesStated) const {
  return size.bound(isUpper, [&](StringRef name, bool wantsUpper) -> Dim {
    if (auto most = measured ? measured.getAs<DimAttr>(name) : nullptr)
      return wantsUpper ? bound(most.getDim(), /*isUpper=*/true, usesStated)
                        : 0;
    if (auto range = stated(name); range && usesStated)
      return wantsUpper ? range->second : range->first;
    return Dim::named(name);
  });
}

Dim Ranges::greatest(Dim size) const {
  Dim most = bound(size, /*isUpper=*/true, /*usesStated=*/true);
  return most.isFixed() ? positivePart(most) : capacity(size);
}
