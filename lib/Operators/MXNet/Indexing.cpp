//===- Indexing.cpp - MXNet's operators that take indices -----------------===//
//
// Indices may have any type, and are truncated.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

/// Counts a negative index from the end, and any other round and round.
static Tensor wrapped(Tensor indices, Dim size) {
  return flooredRemainder(asIndex(indices), sizeAs(size, ElementType::I64));
}

/// Row-major positions in the first axes of `shape`, from coordinates along
/// axis 0.
static Tensor positionsOf(Tensor indices, const Shape &shape) {
  require(indices.rank() >= 1 && !provablyLess(shape.rank(), indices.dim(0)),
          "the indices must begin with an axis of coordinates in the shape "
          "{0}, but have type {1}",
          shape, indices.spec());
  Tensors coordinates = unstack(asIndex(indices), 0);
  for (auto [index, size] : llvm::zip(coordinates, shape))
    index = where(index < 0, index + size, index);
  return ravel(coordinates, shape.slice(0, std::ssize(coordinates)));
}

namespace {
struct Embedding {
  int64_t rows = 0;
  int64_t width = 0;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary("Looks up a row of `weight` for each index. Indices are "
                   "truncated, and clipped to the table.");
    schema.attr("input_dim", rows, "The number of rows").required().atLeast(1);
    schema.attr("output_dim", width, "The size of a row").required().atLeast(1);
    schema.attr("dtype", element,
                "The weight's type, where nothing else gives it");
    schema.ignore({"sparse_grad"});
    schema.input("data");
    schema.weight("weight");
  }

  void infer(TypeFlow &flow) const {
    Port weight = flow.input("weight");
    weight.expect(
        {weight.element().value_or(element), PartialShape{rows, width}});
  }

  static Tensor build(Tensor data, Tensor weight) {
    return gather(weight, data, 0);
  }
};

struct Take {
  int64_t axis = 0;
  bool wraps = false;

  void describe(Schema &schema) {
    schema.summary("Picks slices along an axis.");
    schema.attr("axis", axis, "The axis");
    schema.choice("mode", wraps,
                  "What happens to an index out of range. raise is taken as "
                  "wrap, and raises nothing",
                  {{"clip", false}, {"raise", true}, {"wrap", true}});
    schema.input({"a", "indices"});
  }

  Tensor build(Tensor a, Tensor indices) const {
    return gather(a, wraps ? wrapped(indices, a.dim(axis)) : indices, axis);
  }
};

struct Pick {
  std::optional<int64_t> axis = -1;
  bool keepsAxis = false;
  bool wraps = false;

  void describe(Schema &schema) {
    schema.summary("Picks one element from each line along an axis.");
    schema.attr("axis", axis, "The axis");
    schema.attr("keepdims", keepsAxis, "Whether it remains, with size 1");
    schema.choice("mode", wraps, "What happens to an index out of range",
                  {{"clip", false}, {"wrap", true}});
    schema.input({"data", "index"});
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data"), index = flow.input("index");
    std::optional<int64_t> rank = data.rank();
    if (!axis || !data.shape() || index.shape() || !data.dim(*axis) ||
        rank == 1)
      return;
    index.expectShape(PartialShape(*rank - 1));
    relateAxes(index, data,
               otherAxes(*axis < 0 ? *axis + *rank : *axis, *rank));
  }

  Tensor build(Tensor data, Tensor index) const {
    require(axis.has_value(), "'axis' must not be None");
    Shape lines = data.shape();
    lines[data.axis(*axis)] = 1;
    require(assumeEqual(index.shape().numElements(), lines.numElements()),
            "'index' must have an element for each of {0}, but has type {1}",
            lines, index.spec());
    Tensor picked = takeAlongAxis(
        data, reshape(wraps ? wrapped(index, data.dim(*axis)) : index, lines),
        *axis);
    return keepsAxis ? picked : atLeastVector(squeeze(picked, *axis));
  }
};

struct ScatterNd {
  Ints sizes;

  void describe(Schema &schema) {
    schema.summary("Zeros, with `data` at the places from which `gather_nd` "
                   "would take it. Of two with one place, the last stays.");
    schema.attr("shape", sizes, "The output's sizes").required().atLeast(0);
    schema.input({"data", "indices"});
  }

  Tensor build(Tensor data, Tensor indices) const {
    Shape shape = Shape::of(sizes);
    Tensor positions = positionsOf(indices, shape);
    Tensor zeros = mergeAxes(full({data.element(), shape}, 0), 0,
                             fixedSize(indices.dim(0)));
    // In MXNet, even those that are overwritten have a gradient.
    return reshape(withGradient(overwrite(zeros, positions, data, 0), data,
                                [&](Tensor dy, Tensor) {
                                  return conform(gather(dy, positions, 0),
                                                 data.shape());
                                }),
                   shape);
  }
};

struct OneHot {
  int64_t depth = 0;
  double on = 1, off = 0;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary("Marks each index along a new last axis. One out of range "
                   "marks nothing.");
    schema.attr("depth", depth, "The size of that axis").required().atLeast(0);
    schema.attr("on_value", on, "The mark");
    schema.attr("off_value", off, "The value elsewhere");
    schema.attr("dtype", element, "The output's type");
    schema.input("indices");
  }

  Tensor build(Tensor indices) const {
    return where(oneHot(indices, depth), scalar(on, element), off);
  }
};

template <bool ToCoordinates>
struct Ravel : KeepsElement {
  Ints sizes;

  void describe(Schema &schema) {
    schema.summary(
        ToCoordinates
            ? "Turns row-major positions into coordinates, along a new axis 0."
            : "Turns coordinates along axis 0 into row-major positions.");
    schema
        .attr("shape", sizes,
              "The sizes of the indexed tensor; the first may be -1")
        .required()
        .atLeast(-1);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Shape shape = Shape::of(sizes);
    require(!shape.empty(), "'shape' must not be empty");
    shape.front() = sizes.front() < 0 ? TensorSpec::maxBytes : shape.front();
    if (ToCoordinates)
      return cast(moveAxis(unravel(asIndex(data), shape), -1, 0),
                  data.element());
    require(assumeEqual(data.dim(0), shape.rank()),
            "'data' must have a row for each of {0}, but has type {1}",
            spell(sizes), data.spec());
    return cast(ravel(unstack(conform(data, 0, shape.rank()), 0), shape),
                data.element());
  }
};

struct Where {
  static void describe(Schema &schema) {
    schema.summary("`x` where the condition is not 0, and `y` elsewhere. The "
                   "condition may also be a vector that chooses along axis 0.");
    schema.input({"condition", "x", "y"});
  }

  static void infer(TypeFlow &flow) {
    TypeFlow::sameType({flow.input("x"), flow.input("y"), flow.output()});
    if (Port condition = flow.input("condition"); condition.rank() > 1)
      TypeFlow::sameShape({flow.output(), condition});
  }

  static Tensor build(Tensor condition, Tensor x, Tensor y) {
    return where(condition.rank() == 1 ? alongAxis(condition, x, 0) : condition,
                 x, y);
  }
};

template <bool NumberIfTrue>
struct WhereNumber {
  double number = 0;

  void describe(Schema &schema) {
    schema.summary(
        NumberIfTrue
            ? "A number where the condition holds, and `data` elsewhere."
            : "`data` where the condition holds, and a number elsewhere.");
    schema.attr("scalar", number, "The number");
    schema.input({"condition", "data"});
  }

  Tensor build(Tensor condition, Tensor data) const {
    return NumberIfTrue ? where(condition, number, data)
                        : where(condition, data, number);
  }
};
} // namespace

static Tensor batchTake(Tensor a, Tensor indices) {
  requireRank(a, indices.rank() + 1, "a");
  return Pick().build(a, indices);
}

static Tensor gatherNd(Tensor data, Tensor indices) {
  Tensor positions = positionsOf(indices, data.shape());
  return atLeastVector(
      gather(mergeAxes(data, 0, fixedSize(indices.dim(0))), positions, 0));
}

static Tensor copyRows(Tensor x, Tensor indices, Tensor rows) {
  return overwrite(x, indices, rows, 0);
}

static Tensor numpyWhere(Tensor condition, Tensor x, Tensor y) {
  return where(condition, x, y);
}

void mxnet::populateIndexingOps(OperatorTable &table) {
  table.add<Embedding>("Embedding",
                       {"_npx_embedding", "_contrib_SparseEmbedding"});
  table.add<Take>("take", {"_npi_take"});
  table.add<Pick>("pick", {"choose_element_0index", "_npx_pick"});
  table
      .add<Simple<batchTake, "a, indices", "Picks one element from each row.">>(
          "batch_take");
  table.add<Simple<gatherNd, "data, indices",
                   "Picks slices by coordinates in the first axes, which lie "
                   "along axis 0 of `indices`.">>(
      "gather_nd", {"_npi_gather_nd", "_npx_gather_nd"});
  table.add<ScatterNd>("scatter_nd");
  table.add<Simple<
      copyRows, "old_tensor, index_vector, new_tensor",
      "`old_tensor`, with the rows of `new_tensor` at the given indices.">>(
      "_contrib_index_copy");
  table.add<OneHot>("one_hot", {"_npx_one_hot"});
  table.add<Ravel<false>>("_ravel_multi_index", {"ravel_multi_index"});
  table.add<Ravel<true>>("_unravel_index", {"unravel_index"});
  table.add<Where>("where");
  table.add<Simple<
      numpyWhere, "condition, x, y",
      "`x` where the condition holds, and `y` elsewhere, with broadcasting.">>(
      "_npi_where");
  table.add<WhereNumber<true>>("_npi_where_lscalar");
  table.add<WhereNumber<false>>("_npi_where_rscalar");
}
