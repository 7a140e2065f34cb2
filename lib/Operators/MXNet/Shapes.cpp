//===- Shapes.cpp - MXNet's operators on shapes ---------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Reshape {
  Ints codes;
  bool reverse = false;
  Ints targetShape;
  bool keepHighest = false;

  void describe(Schema &schema) {
    schema.summary("Gives the same elements another shape.");
    schema
        .attr("shape", codes,
              "Sizes, where 0 copies one, -1 is inferred, -2 copies the rest, "
              "-3 merges two, and -4 splits one into the next two")
        .atLeast(-4);
    schema.attr("reverse", reverse,
                "Whether `shape` is matched from the right");
    schema
        .attr("target_shape", targetShape,
              "The older form of `shape`, where 0 is inferred")
        .atLeast(-1);
    schema.attr("keep_highest", keepHighest,
                "Whether the first size of `target_shape` is the input's");
    schema.input("data");
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.input("data"), output = flow.output();
    if (!codes.empty() &&
        llvm::all_of(codes, [](int64_t code) { return code > 0; }))
      output.expectShape(PartialShape(codes.begin(), codes.end()));
    std::optional<PartialShape> from = data.spec().shape;
    if (std::optional<Shape> to = output.shape();
        to && from && llvm::count(*from, std::nullopt) == 1)
      data.expect(
          {std::nullopt,
           PartialSpec::of({{}, completeSizes(*from, to->numElements())})
               .shape});
  }

  PartialShape decode(const Shape &from) const {
    Ints remaining = codes;
    Shape unread = from;
    // Both are consumed from the back.
    if (!reverse) {
      std::ranges::reverse(remaining);
      std::ranges::reverse(unread);
    }
    auto read = [&] {
      require(!unread.empty(), "'shape' {0} reads more axes than {1} has",
              spell(codes), from);
      return unread.pop_back_val();
    };
    auto literal = [](int64_t code) {
      return code == -1 ? std::nullopt : std::optional<Dim>(code);
    };

    PartialShape sizes;
    while (!remaining.empty()) {
      int64_t code = remaining.pop_back_val();
      if (code == 0) {
        sizes.push_back(read());
      } else if (code == -2) {
        while (!unread.empty())
          sizes.push_back(read());
      } else if (code == -3) {
        sizes.push_back(read() * read());
      } else if (code == -4) {
        require(remaining.size() >= 2,
                "-4 must be followed by two sizes, but 'shape' is {0}",
                spell(codes));
        Dim whole = read();
        Shape parts = completeSizes({literal(remaining.pop_back_val()),
                                     literal(remaining.pop_back_val())},
                                    whole);
        require(assumeEqual(parts.numElements(), whole),
                "cannot split a size of {0} as 'shape' {1} says", whole,
                spell(codes));
        llvm::append_range(sizes, parts);
      } else {
        sizes.push_back(literal(code));
        unread.pop_back_n(unread.empty() ? 0 : 1);
      }
    }
    if (reverse)
      std::ranges::reverse(sizes);
    return sizes;
  }

  PartialShape decodeTarget(Tensor data) const {
    require(!targetShape.empty(), "'shape' or 'target_shape' must be given");
    PartialShape sizes;
    for (int64_t size : targetShape)
      sizes.push_back(size <= 0 ? std::nullopt : std::optional<Dim>(size));
    if (keepHighest)
      sizes.front() = data.dim(0);
    return sizes;
  }

  Tensor build(Tensor data) const {
    PartialShape sizes =
        codes.empty() ? decodeTarget(data) : decode(data.shape());
    return reshape(data, completeSizes(sizes, data.shape().numElements()));
  }
};

struct Flatten {
  static void describe(Schema &schema) {
    schema.summary("Merges all axes after the first.");
    schema.input("data");
  }

  static void infer(TypeFlow &flow) { flow.oneElementType(); }

  static Tensor build(Tensor data) {
    require(data.rank() > 0, "'data' must have an axis, but has type {0}",
            data.spec());
    Dim batch = data.dim(0);
    return reshape(data, {batch, data.shape().from(1).numElements()});
  }
};

struct Transpose {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Reorders axes.");
    schema.attr(
        "axes", axes,
        "The input's axis for each of the output's; by default, all reversed");
    schema.input("data");
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.input("data"), output = flow.output();
    std::optional<int64_t> rank = data.rank();
    // Forwards, expansion says it all, and says better what is wrong.
    if (!rank || data.shape() || (!axes.empty() && std::ssize(axes) != rank))
      return;
    output.expectShape(PartialShape(*rank));
    for (auto [position, axis] : llvm::enumerate(permutation(*rank))) {
      output.expectDim(position, data.dim(axis));
      data.expectDim(axis, output.dim(position));
    }
  }

  Ints permutation(int64_t rank) const {
    return axes.empty() ? Ints(llvm::reverse(axisRange(0, rank))) : axes;
  }

  Tensor build(Tensor data) const {
    return transpose(data, permutation(data.rank()));
  }
};

struct Concat {
  std::optional<int64_t> count;
  int64_t axis = 1;

  void describe(Schema &schema) {
    schema.summary("Joins tensors along an axis.");
    schema.attr("num_args", count, "The number of inputs").atLeast(1);
    schema.attr("dim", axis, "The axis");
    schema.inputs("data");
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
    require(!count || std::cmp_equal(*count, data.size()),
            "'num_args' is {0}, but there are {1} inputs", count.value_or(0),
            data.size());
    return concat(data, axis);
  }
};

struct Zeros {
  Ints sizes;
  ElementType element = ElementType::F32;
  bool hasNumpyShapes = false;
  TensorSpec inferred;

  void describe(Schema &schema) {
    schema.summary("A tensor of zeros.");
    schema
        .attr("shape", sizes,
              "The sizes. One of 0, or of -1 in NumPy mode, is inferred from "
              "what reads the output")
        .atLeast(-1);
    schema.attr("dtype", element, "The element type");
    schema.ignore({"ctx"});
    hasNumpyShapes = schema.has(numpyShapesHint);
  }

  void infer(TypeFlow &flow) {
    flow.output().expect({element, partialShapeOf(sizes, hasNumpyShapes)});
    if (std::optional<TensorSpec> spec = flow.output().spec().complete())
      inferred = *spec;
    else
      flow.postpone();
  }

  Tensor build() const { return full(inferred, 0); }
};
} // namespace

std::optional<PartialShape> mxnet::partialShapeOf(ArrayRef<int64_t> sizes,
                                                  bool hasNumpyShapes) {
  if (sizes.empty() && !hasNumpyShapes)
    return std::nullopt;
  PartialShape shape;
  for (int64_t size : sizes)
    shape.push_back(size < (hasNumpyShapes ? 0 : 1) ? std::nullopt
                                                    : std::optional<Dim>(size));
  return shape;
}

void mxnet::populateShapeOps(OperatorTable &table) {
  table.add<Reshape>("Reshape", {"reshape"});
  table.add<Flatten>("Flatten", {"flatten"});
  table.add<Transpose>("transpose");
  table.add<Concat>("Concat", {"concat"});
  table.add<Zeros>("_zeros");
}
