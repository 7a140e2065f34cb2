//===- Gathering.cpp - MindSpore's operators that read by index -----------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

Tensor mindspore::checkedIndices(Tensor indices, Dim size, StringRef name) {
  indices = checkRange(indices, 0 - size, size, quote(name));
  return where(indices < 0, indices + size, indices);
}

Tensor mindspore::checkedPositions(Tensor indices, const Shape &shape) {
  require(indices.rank() >= 1 && fixedSize(indices.dim(-1)) <= shape.rank(),
          "'indices' must end in an axis of coordinates in the shape {0}, but "
          "has type {1}",
          shape, indices.spec());
  Tensors coordinates = unstack(indices, -1);
  for (auto [coordinate, size] : llvm::zip(coordinates, shape))
    coordinate = checkedIndices(coordinate, size);
  return broadcastTo(
      ravel(coordinates, shape.slice(0, std::ssize(coordinates))),
      indices.shape().dropBack());
}

static Tensor gatherByCoordinates(Tensor x, Tensor indices) {
  Tensor positions = checkedPositions(indices, x.shape());
  return gather(mergeAxes(x, 0, indices.dim(-1).value()), positions, 0);
}

static Tensor gatherElements(Tensor x, int64_t axis, Tensor indices) {
  require(indices.rank() == x.rank(),
          "'indices' must have the rank of {0}, but got {1}", x.spec(),
          indices.spec());
  for (int64_t other : otherAxes(x.axis(axis), x.rank()))
    x = slice(x, other, 0, indices.dim(other));
  return takeAlongAxis(x, checkedIndices(indices, x.dim(axis)), axis);
}

Tensor mindspore::rowsOrZeros(Tensor table, Tensor indices, Tensor isFound) {
  if (table.dim(0) == 0)
    table = cropOrPad(table, 0, 0, 1);
  Tensor rows = gather(table, indices, 0);
  return where(broadcastAlong(isFound, rows.shape(), allAxes(isFound)), rows,
               0);
}

static Tensor lookUpShard(Tensor table, Tensor ids, Tensor offset) {
  Tensor indices = asIndex(ids) - asIndex(reshape(offset, {}));
  return rowsOrZeros(table, indices, (indices >= 0) & (indices < table.dim(0)));
}

namespace {
struct Gather {
  int64_t batchRank = 0;

  void describe(Schema &schema) {
    schema.summary("Picks slices along an axis.");
    schema.attr("batch_dims", batchRank,
                "How many leading axes `x` and `indices` share");
    declareInputs(schema, "x, integers indices, axis");
  }

  Tensor build(Tensor x, Tensor indices, int64_t axis) const {
    axis = x.axis(axis);
    int64_t shared = batchRank < 0 ? batchRank + indices.rank() : batchRank;
    require(shared >= 0 && shared <= std::min(axis, indices.rank()) &&
                llvm::equal(x.shape().slice(0, shared),
                            indices.shape().slice(0, shared), assumeEqual),
            "'batch_dims' must count axes before 'axis' that {0} and {1} "
            "share, but got {2}",
            x.spec(), indices.spec(), batchRank);
    indices = checkedIndices(indices, x.dim(axis));
    if (shared == 0)
      return gather(x, indices, axis);

    // With all axes up to `axis` as one, each slice's index is its row's start
    // plus its own.
    Shape outer = x.shape().slice(0, axis),
          picked = outer | indices.shape().from(shared);
    Ints indexAxes = axisRange(0, shared);
    indexAxes.append(axisRange(axis, picked.rank()));
    Tensor starts =
        broadcastAlong(reshape(iota(outer.numElements()) * x.dim(axis), outer),
                       picked, axisRange(0, axis));
    return gather(mergeAxes(x, 0, axis + 1),
                  starts + broadcastAlong(indices, picked, indexAxes), 0);
  }
};

struct LookUpInTables {
  double longest = 0;

  void describe(Schema &schema) {
    schema.summary("Looks up rows in several tables, which are numbered as if "
                   "they were joined.");
    schema
        .attr("max_norm", longest,
              "Unless 0, a row with a greater norm is scaled down to it")
        .atLeast(0);
    schema.inputs("tables");
    schema.integers("ids");
  }

  Tensor build(ArrayRef<Tensor> tables, Tensor ids) const {
    Dim total = 0;
    for (Tensor table : tables)
      total = total + table.dim(0);
    ids = checkRange(ids, 0, total, "'ids'");
    // Table by table, since to join them would copy them whole.
    std::optional<Tensor> rows;
    for (Tensor table : tables) {
      table =
          withShape(table, Shape{table.dim(0)} | tables.front().shape().from(1),
                    "tables");
      Tensor own = lookUpShard(table, ids, integer(0));
      rows = rows ? *rows + own : own;
      ids = ids - table.dim(0);
    }
    if (longest == 0)
      return *rows;
    Tensor wide = widen(*rows);
    return cast(wide *
                    (longest /
                     maximum(norm(wide, axisRange(ids.rank(), wide.rank()), 2),
                             longest)),
                rows->element());
  }
};

struct ReverseSequence {
  int64_t axis = 0;
  int64_t batchAxis = 0;

  void describe(Schema &schema) {
    schema.summary(
        "Reverses the first items of each sequence, as many as its length.");
    schema.attr("seq_dim", axis, "The axis along the sequences").required();
    schema.attr("batch_dim", batchAxis,
                "The axis that has a length for each position");
    declareInputs(schema, "x, integers lengths");
  }

  Tensor build(Tensor x, Tensor lengths) const {
    Ints order = resolveAxes(x, {batchAxis, axis});
    order.append(otherAxes(order, x.rank()));
    x = transpose(x, order);
    lengths = expandDims(checkRange(withShape(lengths, {x.dim(0)}, "lengths"),
                                    0, x.dim(1) + 1, "'lengths'"),
                         1);
    Tensor position = iota(x.dim(1));
    return transpose(takeInBatch(x, where(position < lengths,
                                          lengths - 1 - position, position)),
                     inverse(order));
  }
};
} // namespace

void mindspore::populateGatheringOps(OperatorTable &table) {
  table.add<Gather>("Gather");
  table.add<Simple<
      gatherElements, "x, dim, integers indices",
      "For each index, an element from its own line along the axis `dim`.">>(
      "GatherD");
  table.add<Simple<gatherByCoordinates, "x, integers indices",
                   "Picks slices by coordinates in the first axes, which lie "
                   "along the last axis of `indices`.">>("GatherNd");
  table.add<Simple<lookUpShard, "table, integers ids, integers offset",
                   "The rows `ids - offset`, or zeros where there is none.">>(
      "EmbeddingLookup");
  table.add<LookUpInTables>("EmbeddingLookupFusion");
  table.add<ReverseSequence>("ReverseSequence");
}
