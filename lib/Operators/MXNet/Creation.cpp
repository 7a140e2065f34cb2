//===- Creation.cpp - MXNet's constants and ranges ------------------------===//

#include "Families.h"

#include "Shaped.h"
#include <cmath>

using namespace graft;
using namespace graft::mxnet;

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

namespace {
struct Filled : Shaped {
  /// Nothing where an attribute gives it.
  std::optional<double> fixedValue;
  double value = 0;

  explicit Filled(std::optional<double> fixedValue) : fixedValue(fixedValue) {}

  void describe(Schema &schema) {
    schema.summary(!fixedValue       ? "A tensor of one value."
                   : fixedValue == 0 ? "A tensor of zeros."
                                     : "A tensor of ones.");
    describeResult(schema);
    if (!fixedValue)
      schema.attr("value", value, "The value").required();
  }

  Tensor build() const { return full(inferred, fixedValue.value_or(value)); }
};

template <int Value>
struct FilledLike : KeepsType {
  static void describe(Schema &schema) {
    schema.summary(Value == 0 ? "Zeros of the same type."
                              : "Ones of the same type.");
    schema.input("data");
  }

  static Tensor build(Tensor data) { return full(data.spec(), Value); }
};

struct FullLike {
  double value = 0;
  std::optional<ElementType> element;

  void describe(Schema &schema) {
    schema.summary("A tensor of one value, in the shape of `a`.");
    schema.attr("fill_value", value, "The value").required();
    schema.attr("dtype", element, "The element type, if not that of `a`");
    schema.ignore({"ctx"});
    schema.input("a");
  }

  Tensor build(Tensor a) const {
    return full({element.value_or(a.element()), a.shape()}, value);
  }
};

struct Counting {
  double start = 0;
  double step = 1;
  int64_t repeats = 1;

  void describeSteps(Schema &schema) {
    schema.attr("start", start, "The first value");
    schema.attr("step", step, "The difference between values");
    schema.attr("repeat", repeats, "How often each comes").atLeast(1);
    schema.ignore({"ctx"});
  }

  Tensor count(Dim size, ElementType element) const {
    return cast(start + cast(iota(size) / Dim(repeats), computeType(element)) *
                            step,
                element);
  }
};

struct Arange : Counting {
  std::optional<double> stop;
  bool infersSize = false;
  ElementType element = ElementType::F32;
  Dim size;

  void describe(Schema &schema) {
    schema.summary("Evenly spaced values.");
    describeSteps(schema);
    schema.attr(
        "stop", stop,
        "The value before which they end. If None, they go from 0 to `start`");
    schema.attr(
        "infer_range", infersSize,
        "Whether, without `stop`, what reads the output gives its size");
    schema.attr("dtype", element, "The element type");
    if (!stop && !infersSize)
      stop = std::exchange(start, 0);
  }

  void infer(TypeFlow &flow) {
    std::optional<Dim> known;
    if (stop) {
      double steps = std::max(std::ceil((*stop - start) / step), 0.0);
      require(step != 0 && steps <= TensorSpec::maxBytes,
              "'step' is too small to reach 'stop'");
      known = Dim(static_cast<int64_t>(steps)) * repeats;
    }
    flow.output().expect({element, PartialShape{known}});
    size = flow.output().dim(0).value_or(0);
    if (!flow.output().dim(0))
      flow.postpone();
  }

  Tensor build() const { return count(size, element); }
};

struct ArangeLike : Counting, KeepsElement {
  std::optional<int64_t> axis;

  void describe(Schema &schema) {
    schema.summary("Evenly spaced values, in the type of `data`.");
    describeSteps(schema);
    schema.attr("axis", axis,
                "If given, the output is a vector as long as this axis");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Shape shape = axis ? Shape{data.dim(*axis)} : data.shape();
    return reshape(count(shape.numElements(), data.element()), shape);
  }
};

struct Linspace {
  double start = 0, stop = 0;
  int64_t count = 0;
  bool includesStop = true;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary("A given number of evenly spaced values.");
    schema.attr("start", start, "The first").required();
    schema.attr("stop", stop, "The last").required();
    schema.attr("num", count, "How many").required().atLeast(0);
    schema.attr("endpoint", includesStop,
                "If not, they end one step before `stop`");
    schema.attr("dtype", element, "The element type");
    schema.ignore({"ctx"});
  }

  Tensor build() const {
    auto steps = static_cast<double>(count - includesStop);
    return cast(Counting{start, steps > 0 ? (stop - start) / steps : 0}.count(
                    count, ElementType::F64),
                element);
  }
};

struct Eye {
  /// If not, 0 columns means as many as rows.
  bool isNumpy = false;
  int64_t rows = 0;
  std::optional<int64_t> columns = std::nullopt;
  int64_t offset = 0;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary("A matrix with ones on a diagonal.");
    schema.attr("N", rows, "The number of rows").required().atLeast(0);
    schema.attr("M", columns, "The number of columns, if not as many")
        .atLeast(0);
    schema.attr("k", offset, "The diagonal; positive is above the main one");
    schema.attr("dtype", element, "The element type");
    schema.ignore({"ctx"});
  }

  Tensor build() const {
    int64_t width = columns == 0 && !isNumpy ? rows : columns.value_or(rows);
    return cast(equal(diagonalNumbers(rows, width), offset), element);
  }
};

struct IndexArray {
  std::optional<Ints> axes;

  void describe(Schema &schema) {
    schema.summary(
        "Each element's coordinates, as int64 along a new last axis.");
    schema.attr("axes", axes, "Which coordinates; by default all");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    return stack(llvm::map_to_vector(axes.value_or(allAxes(data)),
                                     [&](int64_t axis) {
                                       return coordinate(data.shape(),
                                                         data.axis(axis));
                                     }),
                 -1);
  }
};
} // namespace

void mxnet::populateCreationOps(OperatorTable &table) {
  table.add("_zeros", {"_npi_zeros"}, Filled(0));
  table.add("_ones", {"_npi_ones"}, Filled(1));
  table.add("_full", {"_npi_full"}, Filled(std::nullopt));
  table.add<FilledLike<0>>("zeros_like", {"_np_zeros_like"});
  table.add<FilledLike<1>>("ones_like", {"_np_ones_like"});
  table.add<FullLike>("_npi_full_like");
  table.add<Arange>("_arange", {"_npi_arange"});
  table.add<ArangeLike>("_contrib_arange_like", {"_npx_arange_like"});
  table.add<Linspace>("_linspace", {"_npi_linspace"});
  table.add<Eye>("_eye");
  table.add("_npi_eye", {}, Eye{.isNumpy = true});
  table.add<IndexArray>("_contrib_index_array");
}
