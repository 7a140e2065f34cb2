//===- Reshaping.cpp - MXNet's operators that keep the order of elements --===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
/// Turns a list of codes into sizes, reading the input's sizes as it goes.
class ShapeDecoder {
public:
  ShapeDecoder(StringRef name, const Ints &codes, const Shape &from,
               bool reverse)
      : name(name), codes(codes), from(from), reverse(reverse),
        remaining(codes), unread(from) {
    if (!reverse) {
      std::ranges::reverse(remaining);
      std::ranges::reverse(unread);
    }
  }

  /// `apply` calls one of the functions below for each code.
  Shape decode(function_ref<void(int64_t code)> apply) {
    while (!remaining.empty())
      apply(remaining.pop_back_val());
    if (reverse)
      std::ranges::reverse(sizes);
    return completeSizes(sizes, from.numElements());
  }

  void put(int64_t size) {
    sizes.push_back(literal(size));
    unread.pop_back_n(unread.empty() ? 0 : 1);
  }

  void copy() { sizes.push_back(read()); }
  void merge() { sizes.push_back(read() * read()); }

  void copyRest() {
    while (!unread.empty())
      copy();
  }

  void drop() {
    require(assumeEqual(read(), 1),
            "'{0}' {1} drops a size of {2} that is not 1", name, spell(codes),
            from);
  }

  void split() {
    require(
        remaining.size() >= 2,
        "the code that splits must be followed by two sizes, but '{0}' is {1}",
        name, spell(codes));
    Dim whole = read();
    Shape parts = completeSizes(
        {literal(remaining.pop_back_val()), literal(remaining.pop_back_val())},
        whole);
    require(assumeEqual(parts.numElements(), whole),
            "cannot split a size of {0} as '{1}' {2} says", whole, name,
            spell(codes));
    llvm::append_range(sizes, parts);
  }

private:
  static std::optional<Dim> literal(int64_t code) {
    return code == -1 ? std::nullopt : std::optional<Dim>(code);
  }

  Dim read() {
    require(!unread.empty(), "'{0}' {1} reads more axes than {2} has", name,
            spell(codes), from);
    return unread.pop_back_val();
  }

  StringRef name;
  Ints codes;
  Shape from;
  bool reverse;
  // Both are consumed from the back.
  Ints remaining;
  Shape unread;
  PartialShape sizes;
};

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
    if (codes.empty())
      return reshape(
          data, completeSizes(decodeTarget(data), data.shape().numElements()));
    ShapeDecoder decoder("shape", codes, data.shape(), reverse);
    return reshape(data, decoder.decode([&](int64_t code) {
      switch (code) {
      case 0:
        return decoder.copy();
      case -2:
        return decoder.copyRest();
      case -3:
        return decoder.merge();
      case -4:
        return decoder.split();
      default:
        return decoder.put(code);
      }
    }));
  }
};

struct Flatten {
  static void describe(Schema &schema) {
    schema.summary("Merges all axes after the first.");
    schema.input("data");
  }

  static void infer(TypeFlow &flow) {
    flow.oneElementType();
    Port data = flow.input("data");
    if (data.rank() < 1)
      return;
    flow.output().expectShape({data.dim(0), std::nullopt});
    data.expectDim(0, flow.output().dim(0));
  }

  static Tensor build(Tensor data) {
    require(data.rank() > 0, "'data' must have an axis, but has type {0}",
            data.spec());
    Dim batch = data.dim(0);
    return reshape(data, {batch, data.shape().from(1).numElements()});
  }
};

/// NumPy's `reshape`, or MXNet's extension of it, whose codes are not those of
/// `Reshape`.
struct NumpyReshape : KeepsElement {
  bool hasCodes = false;
  Ints codes = {};
  bool reverse = false;
  bool isRowMajor = true;

  void describe(Schema &schema) {
    schema.summary("Gives the same elements another shape.");
    schema
        .attr("newshape", codes,
              hasCodes
                  ? "Sizes, where -1 is inferred, -2 copies one, -3 drops a "
                    "1, -4 copies the rest, -5 merges two, and -6 splits one "
                    "into the next two"
                  : "Sizes, where -1 is inferred")
        .required()
        .atLeast(hasCodes ? -6 : -1);
    if (hasCodes)
      schema.attr("reverse", reverse,
                  "Whether `newshape` is matched from the right");
    schema.choice("order", isRowMajor, "The order of elements", {{"C", true}});
    schema.input("a");
  }

  Tensor build(Tensor a) const {
    ShapeDecoder decoder("newshape", codes, a.shape(), reverse);
    return reshape(a, decoder.decode([&](int64_t code) {
      switch (code) {
      case -2:
        return decoder.copy();
      case -3:
        return decoder.drop();
      case -4:
        return decoder.copyRest();
      case -5:
        return decoder.merge();
      case -6:
        return decoder.split();
      default:
        return decoder.put(code);
      }
    }));
  }
};

struct ReshapeLike {
  std::optional<int64_t> lhsBegin, lhsEnd, rhsBegin, rhsEnd;

  void describe(Schema &schema) {
    schema.summary(
        "Gives some axes of `lhs` the sizes of some axes of `rhs`; by "
        "default all.");
    schema.attr("lhs_begin", lhsBegin, "The first axis that is replaced");
    schema.attr("lhs_end", lhsEnd, "The axis after the last that is replaced");
    schema.attr("rhs_begin", rhsBegin, "The first axis that is taken");
    schema.attr("rhs_end", rhsEnd, "The axis after the last that is taken");
    schema.input({"lhs", "rhs"});
  }

  static std::pair<int64_t, int64_t>
  axesOf(Tensor x, std::optional<int64_t> begin, std::optional<int64_t> end) {
    auto resolve = [&](int64_t axis) {
      return axis < 0 ? axis + x.rank() : axis;
    };
    int64_t first = resolve(begin.value_or(0)),
            last = resolve(end.value_or(x.rank()));
    require(first >= 0 && first <= last && last <= x.rank(),
            "a tensor of type {0} has no axes from {1} to {2}", x.spec(), first,
            last);
    return {first, last};
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    auto [first, last] = axesOf(lhs, lhsBegin, lhsEnd);
    auto [from, to] = axesOf(rhs, rhsBegin, rhsEnd);
    return reshape(lhs, lhs.shape().slice(0, first) |
                            rhs.shape().slice(from, to) |
                            lhs.shape().from(last));
  }
};

struct ExpandDims {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary("Adds an axis of size 1.");
    schema.attr("axis", axis, "Its place in the output").required();
    schema.input("data");
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.input("data"), output = flow.output();
    if (data.shape())
      return;
    if (std::optional<int64_t> rank = data.rank())
      output.expectShape(PartialShape(*rank + 1));
    std::optional<int64_t> rank = output.rank();
    if (!rank)
      return;
    output.expectDim(axis, 1);
    data.expectShape(PartialShape(*rank - 1));
    relateAxes(data, output, otherAxes(axis < 0 ? axis + *rank : axis, *rank));
  }

  Tensor build(Tensor data) const { return expandDims(data, axis); }
};

struct Squeeze : KeepsElement {
  bool givesScalars = false;
  std::optional<Ints> axes = std::nullopt;

  void describe(Schema &schema) {
    schema.summary("Drops axes of size 1.");
    schema.attr("axis", axes,
                "Which; by default all whose size is a literal 1");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Tensor result = squeeze(data, axes.value_or(llvm::filter_to_vector<4>(
                                      allAxes(data), [&](int64_t axis) {
                                        return data.dim(axis) == 1;
                                      })));
    return givesScalars ? result : atLeastVector(result);
  }
};
} // namespace

static Tensor shapeArray(Tensor data) { return sizesAsVector(data.shape()); }

static Tensor sizeArray(Tensor data) {
  return sizesAsVector({data.shape().numElements()});
}

void mxnet::populateReshapingOps(OperatorTable &table) {
  table.add<Reshape>("Reshape", {"reshape"});
  table.add<NumpyReshape>("_np_reshape");
  table.add("_npx_reshape", {"_npi_reshape"}, NumpyReshape{.hasCodes = true});
  table.add<ReshapeLike>("reshape_like", {"_npx_reshape_like"});
  table.add<Flatten>("Flatten", {"flatten", "_npx_batch_flatten"});
  table.add<ExpandDims>("expand_dims", {"_npi_expand_dims"});
  table.add<Squeeze>("squeeze");
  table.add("_np_squeeze", {}, Squeeze{.givesScalars = true});
  table.add<Simple<shapeArray, "data", "The sizes, as a vector of int64.">>(
      "shape_array", {"_npx_shape_array"});
  table.add<Simple<sizeArray, "data",
                   "The number of elements, as a vector of one int64.">>(
      "size_array");
}
