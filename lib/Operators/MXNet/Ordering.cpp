//===- Ordering.cpp - MXNet's sorting and positions of extremes -----------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct ArgExtreme {
  Reduction extreme;
  bool isNumpy = false;
  std::optional<int64_t> axis = std::nullopt;
  bool keepsAxis = false;

  void describe(Schema &schema) {
    schema.summary(Twine("The first position of the ") +
                   (extreme == Reduction::Max ? "maximum" : "minimum") +
                   (isNumpy ? ", as int64." : ", in the type of `data`."));
    schema.attr("axis", axis, "The axis; by default the tensor is flattened");
    schema.attr("keepdims", keepsAxis, "Whether it remains, with size 1");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Tensor position = axis ? argExtreme(extreme, data, *axis)
                           : reshape(argExtreme(extreme, flatten(data), 0),
                                     Shape(data.rank(), 1));
    if (!keepsAxis)
      position = squeeze(position, axis ? Ints{*axis} : allAxes(data));
    return isNumpy ? position : atLeastVector(cast(position, data.element()));
  }
};

struct Sorting {
  std::optional<int64_t> axis = -1;
  bool isAscending = true;
  ElementType indexType = ElementType::F32;

  void describeOrder(Schema &schema) {
    schema.attr("axis", axis, "The axis; for None the tensor is flattened");
    schema.attr("is_ascend", isAscending, "Whether the least come first");
    schema.input("data");
  }

  void describeIndexType(Schema &schema) {
    schema.attr("dtype", indexType, "The type of the positions");
  }

  Tensor lines(Tensor data) const { return axis ? data : flatten(data); }

  /// The first `count` positions, or all if that is not positive.
  Tensor positions(Tensor data, int64_t count = 0) const {
    Dim size = lines(data).dim(axis.value_or(0));
    require(!provablyLess(size, count), "'k' must be at most {0}, but got {1}",
            size, count);
    return argSort(lines(data), axis.value_or(0),
                   isAscending ? Order::Ascending : Order::Descending,
                   count > 0 ? count : size);
  }

  Tensor valuesAt(Tensor data, Tensor chosen) const {
    return takeAlongAxis(lines(data), chosen, axis.value_or(0));
  }
};

struct Sort : Sorting, KeepsElement {
  void describe(Schema &schema) {
    schema.summary("Sorts along an axis.");
    describeOrder(schema);
  }

  Tensor build(Tensor data) const { return valuesAt(data, positions(data)); }
};

struct ArgSort : Sorting {
  void describe(Schema &schema) {
    schema.summary("The positions that would sort along an axis. Equal "
                   "elements keep their order.");
    describeOrder(schema);
    describeIndexType(schema);
  }

  Tensor build(Tensor data) const { return cast(positions(data), indexType); }
};

struct TopK : Sorting {
  enum class Result : uint8_t { Both, Indices, Mask, Values };

  int64_t count = 1;
  Result result = Result::Indices;

  TopK() { isAscending = false; }

  void describe(Schema &schema) {
    schema.summary("The first elements in sorted order along an axis.");
    describeOrder(schema);
    schema.attr("k", count, "How many; all if not positive");
    schema.choice("ret_typ", result,
                  "What comes back; both is values, then positions",
                  {{"both", Result::Both},
                   {"indices", Result::Indices},
                   {"mask", Result::Mask},
                   {"value", Result::Values}});
    describeIndexType(schema);
    schema.outputs(result == Result::Both ? 2 : 1);
  }

  Tensor mask(Tensor data, Tensor chosen) const {
    Tensor places = valuesAt(
        reshape(iota(data.shape().numElements()), data.shape()), chosen);
    return reshape(scatter(Reduction::Sum, flatten(full(data.spec(), 0)),
                           places, full({data.element(), places.shape()}, 1),
                           0),
                   data.shape());
  }

  Tensors build(Tensor data) const {
    Tensor chosen = positions(data, count), indices = cast(chosen, indexType);
    if (result == Result::Indices)
      return {indices};
    return {result == Result::Mask ? mask(data, chosen)
                                   : valuesAt(data, chosen),
            indices};
  }
};
} // namespace

static Tensor argMaxChannel(Tensor data) {
  return ArgExtreme{.extreme = Reduction::Max, .axis = 1}.build(data);
}

void mxnet::populateOrderingOps(OperatorTable &table) {
  table.add("argmax", {}, ArgExtreme{Reduction::Max});
  table.add("argmin", {}, ArgExtreme{Reduction::Min});
  table.add("_npi_argmax", {}, ArgExtreme{Reduction::Max, /*isNumpy=*/true});
  table.add("_npi_argmin", {}, ArgExtreme{Reduction::Min, /*isNumpy=*/true});
  table.add<Simple<argMaxChannel, "data", "`argmax` along axis 1.">>(
      "argmax_channel");
  table.add<Sort>("sort", {"_npi_sort"});
  table.add<ArgSort>("argsort", {"_npi_argsort"});
  table.add<TopK>("topk", {"_npx_topk"});
}
