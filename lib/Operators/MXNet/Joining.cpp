//===- Joining.cpp - MXNet's operators that make tensors longer -----------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Concat : Variadic {
  int64_t axis = 1;

  void describe(Schema &schema) {
    schema.summary("Joins tensors along an axis.");
    schema.attr("dim", axis, "The axis");
    describeList(schema);
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    if (llvm::all_of(flow.inputs(), [](const Port &input) {
          return input.shape().has_value();
        }))
      return;
    // Along the other axes all agree; along this one, a lone unknown size is
    // what the others leave of the output.
    SmallVector<Port> ports(flow.inputs());
    ports.push_back(flow.output());
    TypeFlow::sameShapeExcept(ports, axis);
    auto isOpen = [&](const Port &input) { return !input.dim(axis); };
    Dim known = 0;
    for (const Port &input : flow.inputs())
      known = known + input.dim(axis).value_or(0);
    auto open = llvm::count_if(flow.inputs(), isOpen);
    if (open == 0)
      flow.output().expectDim(axis, known);
    else if (std::optional<Dim> total = flow.output().dim(axis);
             total && open == 1)
      llvm::find_if(flow.inputs(), isOpen)->expectDim(axis, *total - known);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    return concat(data, axis);
  }
};

struct Concatenate : Variadic, KeepsElement {
  std::optional<int64_t> axis = 0;

  void describe(Schema &schema) {
    schema.summary("Joins tensors along an axis.");
    schema.attr("axis", axis, "The axis; for None, each is flattened first");
    schema.attr("dim", axis, "Another name for `axis`");
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    return axis ? concat(data, *axis)
                : concat(llvm::map_to_vector(data, flatten), 0);
  }
};

struct Stack : Variadic, KeepsElement {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary("Joins tensors of one shape along a new axis.");
    schema.attr("axis", axis, "Its place in the output");
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    return stack(data, axis);
  }
};

template <bool IsVertical>
struct SideBySide : Variadic, KeepsElement {
  void describe(Schema &schema) {
    schema.summary(IsVertical
                       ? "Joins tensors along axis 0, with vectors as rows."
                       : "Joins vectors, or other tensors along axis 1.");
    describeList(schema);
    schema.ignore({"dim"});
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    Tensors parts;
    for (Tensor part : data)
      parts.push_back(IsVertical && part.rank() < 2
                          ? expandDims(atLeastVector(part), 0)
                          : atLeastVector(part));
    return concat(parts, !IsVertical && parts.front().rank() > 1);
  }
};

struct Tile : KeepsElement {
  Ints counts;

  void describe(Schema &schema) {
    schema.summary("Repeats the whole tensor along each axis.");
    schema
        .attr("reps", counts,
              "How often, for the last axes; more entries than axes add some")
        .required()
        .atLeast(0);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    while (data.rank() < std::ssize(counts))
      data = expandDims(data, 0);
    for (auto [index, count] : llvm::enumerate(counts))
      data = tile(data, data.rank() - std::ssize(counts) + index, count);
    return data;
  }
};

struct Repeat : KeepsElement {
  int64_t count = 0;
  std::optional<int64_t> axis;

  void describe(Schema &schema) {
    schema.summary("Repeats each element.");
    schema.attr("repeats", count, "How often").required().atLeast(0);
    schema.attr("axis", axis, "The axis; by default the tensor is flattened");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    return repeatEach(axis ? data : flatten(data), axis.value_or(0), count);
  }
};

struct Pad : KeepsElement {
  Border border = Border::Constant;
  std::string widths;
  double value = 0;
  bool isEven = true;

  void describe(Schema &schema) {
    schema.summary("Adds a border.");
    schema.choice("mode", border,
                  "What it holds; reflect does not repeat the edge",
                  {{"constant", Border::Constant},
                   {"edge", Border::Edge},
                   {"maximum", Border::Maximum},
                   {"minimum", Border::Minimum},
                   {"reflect", Border::Reflect},
                   {"symmetric", Border::Symmetric}});
    schema
        .attr("pad_width", widths,
              "The widths before and after each axis, flat or in pairs")
        .required();
    schema.attr("constant_value", value, "For constant");
    schema.choice("reflect_type", isEven, "How values are reflected",
                  {{"even", true}});
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    std::string flat = widths;
    std::erase_if(flat, [](char c) { return StringRef("()[] ").contains(c); });
    std::optional<Ints> sides = AttributeSyntax<Ints>::parse(flat);
    require(sides && std::ssize(*sides) == 2 * data.rank() &&
                llvm::all_of(*sides, [](int64_t side) { return side >= 0; }),
            "'pad_width' must have two widths of at least 0 for each axis of "
            "{0}, but got {1}",
            data.spec(), quote(widths));
    Ints low, high;
    for (int64_t axis : allAxes(data)) {
      low.push_back((*sides)[2 * axis]);
      high.push_back((*sides)[2 * axis + 1]);
    }
    return extend(data, low, high, border, value);
  }
};
} // namespace

void mxnet::populateJoiningOps(OperatorTable &table) {
  table.add<Concat>("Concat",
                    {"concat", "_rnn_param_concat", "_npi_rnn_param_concat"});
  table.add<Concatenate>("_npi_concatenate");
  table.add<Stack>("stack", {"_npi_stack"});
  table.add<SideBySide<true>>("_npi_vstack");
  table.add<SideBySide<false>>("_npi_hstack");
  table.add<Tile>("tile", {"_npi_tile"});
  table.add<Repeat>("repeat", {"_np_repeat"});
  table.add<Pad>("Pad", {"pad", "_npi_pad"});
}
