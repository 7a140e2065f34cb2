//===- Arrays.cpp - MindSpore's shapes, indexing and sums -----------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor reshapeTo(Tensor x, const Shape &sizes) {
  PartialShape shape;
  for (Dim size : sizes) {
    require(!provablyLess(size, -1), "sizes must be at least -1, but got {0}",
            sizes);
    shape.push_back(size == -1 ? std::nullopt : std::optional<Dim>(size));
  }
  return reshape(x, completeSizes(shape, x.shape().numElements()));
}

static Datum shapeOf(Tensor x) {
  Datum::Tuple sizes;
  for (Dim size : x.shape())
    sizes.emplace_back(Number::ofSize(size));
  return {sizes};
}

static Tensor nonZero(Tensor x) {
  require(x.rank() > 0, "'x' must have an axis, but has type {0}", x.spec());
  return unravel(truePositions(x), x.shape());
}

static Datum unique(Tensor x) {
  require(x.rank() == 1, "'x' must have rank 1, but got {0}", x.spec());
  auto [firsts, numbers] = findDistinct(x);
  return {Datum::Tuple{Datum(gather(x, firsts, 0)),
                       Datum(cast(numbers, x.element() == ElementType::I64
                                               ? ElementType::I64
                                               : ElementType::I32))}};
}

template <int Value>
static Tensor fullLike(Tensor x) {
  return full(x.spec(), Value);
}

namespace {
struct Concat {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary("Joins a tuple of tensors along an axis.");
    schema.attr("axis", axis, "The axis");
    schema.input("tensors");
  }

  Tensor build(Tensors tensors) const { return concat(tensors, axis); }
};

struct Gather {
  int64_t batchRank = 0;

  void describe(Schema &schema) {
    schema.summary("Picks slices along an axis. A negative index counts from "
                   "the end, and one out of range is clipped.");
    schema.attr("batch_dims", batchRank,
                "How many leading axes `x` and `indices` share");
    schema.input("x");
    schema.input("indices");
    schema.input("axis");
  }

  Tensor build(Tensor x, Tensor indices, int64_t axis) const {
    require(!isFloat(indices.element()),
            "'indices' must hold integers, but got {0}", indices.spec());
    axis = x.axis(axis);
    int64_t shared = batchRank < 0 ? batchRank + indices.rank() : batchRank;
    require(shared >= 0 && shared <= std::min(axis, indices.rank()) &&
                llvm::equal(x.shape().slice(0, shared),
                            indices.shape().slice(0, shared), assumeEqual),
            "'batch_dims' must count axes before 'axis' that {0} and {1} "
            "share, but got {2}",
            x.spec(), indices.spec(), batchRank);
    Tensor size = sizeAs(x.dim(axis), ElementType::I64),
           chosen = cast(indices, ElementType::I64);
    chosen = where(chosen < 0, chosen + size, chosen);
    if (shared == 0)
      return gather(x, chosen, axis);

    // With all axes up to `axis` as one, each slice's index is its row's start
    // plus its own.
    Shape outer = x.shape().slice(0, axis),
          picked = outer | indices.shape().from(shared);
    Ints indexAxes = axisRange(0, shared);
    indexAxes.append(axisRange(axis, picked.rank()));
    Tensor starts =
        broadcastAlong(reshape(iota(outer.numElements()) * size, outer), picked,
                       axisRange(0, axis));
    Tensor within = broadcastAlong(minimum(maximum(chosen, 0), size - 1),
                                   picked, indexAxes);
    return gather(reshape(x, Shape{outer.numElements() * x.dim(axis)} |
                                 x.shape().from(axis + 1)),
                  starts + within, 0);
  }
};

template <bool IsMean>
struct Reduce {
  bool keepDims = false;
  bool skipMode = false;

  void describe(Schema &schema) {
    schema.summary(IsMean
                       ? "The mean along some axes."
                       : "The sum along some axes, in the same element type.");
    schema.attr("keep_dims", keepDims, "Whether the axes remain, with size 1");
    if (!IsMean)
      schema.attr("skip_mode", skipMode,
                  "Whether no axes means none instead of all");
    schema.input("x");
    schema.input("axes").mayBeOmitted(
        "an Int or a tuple; all if omitted or empty");
  }

  Tensor build(Tensor x, std::optional<Ints> given) const {
    Ints axes = given.value_or(Ints());
    for (int64_t &axis : axes)
      axis = x.axis(axis);
    if (axes.empty() && !skipMode)
      axes = axisRange(0, x.rank());
    Tensor result = IsMean ? mean(x, axes) : reduce(Reduction::Sum, x, axes);
    return keepDims
               ? result
               : reshape(result, x.shape().pick(otherAxes(axes, x.rank())));
  }
};
} // namespace

void mindspore::populateArrayOps(OperatorTable &table) {
  table.add<Concat>("Concat");
  table.add<Gather>("Gather");
  table.add<Reduce<true>>("ReduceMean");
  table.add<Reduce<false>>("ReduceSum");
  table.add<Simple<nonZero, "x",
                   "The coordinates of the elements that are not zero, as "
                   "`i64[count, rank]` in row-major order.">>("NonZero");
  table.add<Simple<unique, "x",
                   "A vector's distinct elements in order of first appearance, "
                   "and which of those each element is.">>("Unique");
  table.add<Simple<fullLike<1>, "x", "Ones of the same type.">>("OnesLike");
  table.add<Simple<fullLike<0>, "x", "Zeros of the same type.">>("ZerosLike");
  table.add<Simple<reshapeTo, "x, shape",
                   "The same elements in another shape. One size may be -1, to "
                   "be inferred.">>("Reshape");
  table.add<Simple<shapeOf, "x", "The sizes, as a tuple of Ints.">>("Shape");
}
