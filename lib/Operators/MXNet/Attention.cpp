//===- Attention.cpp - MXNet's products for attention ---------------------===//
//
// Projections are `[time, batch, features]`, where the features are those of
// each head in turn, and within a head those of each projection.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Attention : KeepsElement {
  /// Whether one input holds queries, keys and values, or the queries are
  /// apart.
  bool isSelf = false;
  int64_t heads = 0;

  void describeHeads(Schema &schema) {
    schema.attr("heads", heads, "The number of heads").required().atLeast(1);
  }

  StringRef packedName() const {
    return isSelf ? "queries_keys_values" : "keys_values";
  }

  /// The `count` projections in `x`, each `[batch * heads, time, size]`.
  Tensors unpack(Tensor x, int64_t count) const {
    requireRank(x, 3, count == 1 ? "queries" : packedName());
    Tensor parts =
        splitAxis(x, 2, {heads, count, floorDiv(x.dim(2), Dim(heads) * count)});
    return unstack(moveAxis(mergeAxes(parts, 1, 2), 0, 2), 1);
  }

  static Tensor scores(Tensor queries, Tensor keys) {
    return matmul(queries, swapLastAxes(keys)) /
           sqrt(sizeAs(keys.dim(-1), keys.element()));
  }
};

struct SelfScores : Attention {
  SelfScores() { isSelf = true; }

  void describe(Schema &schema) {
    schema.summary("The scaled products of queries and keys, as `[batch * "
                   "heads, time, time]`.");
    describeHeads(schema);
    schema.input(packedName());
  }

  Tensor build(Tensor packed) const {
    Tensors parts = unpack(packed, 3);
    return scores(parts[0], parts[1]);
  }
};

struct CrossScores : Attention {
  void describe(Schema &schema) {
    schema.summary("The scaled products of queries and keys, as `[batch * "
                   "heads, queries, keys]`.");
    describeHeads(schema);
    schema.input({"queries", packedName()});
  }

  Tensor build(Tensor queries, Tensor packed) const {
    Tensor asked = unpack(queries, 1)[0];
    return scores(asked, unpack(packed, 2)[0]);
  }
};

struct WeightedValues : Attention {
  explicit WeightedValues(bool self) { isSelf = self; }

  void describe(Schema &schema) {
    schema.summary(
        "The values weighted by `attention`, as `[queries, batch, features]`.");
    describeHeads(schema);
    schema.input({packedName(), "attention"});
  }

  Tensor build(Tensor packed, Tensor attention) const {
    Tensor sums = matmul(attention, unpack(packed, isSelf ? 3 : 2).back());
    return reshape(swapAxes(sums, 0, 1),
                   {sums.dim(1), packed.dim(1), sums.dim(2) * heads});
  }
};
} // namespace

static Tensor divideByRootOfSize(Tensor data) {
  return data / sqrt(sizeAs(data.dim(-1), data.element()));
}

void mxnet::populateAttentionOps(OperatorTable &table) {
  table.add<SelfScores>("_contrib_interleaved_matmul_selfatt_qk");
  table.add<CrossScores>("_contrib_interleaved_matmul_encdec_qk");
  table.add("_contrib_interleaved_matmul_selfatt_valatt", {},
            WeightedValues(/*self=*/true));
  table.add("_contrib_interleaved_matmul_encdec_valatt", {},
            WeightedValues(/*self=*/false));
  table.add<Simple<divideByRootOfSize, "data",
                   "Divides by the square root of the last size.">>(
      "_contrib_div_sqrt_dim");
}
