//===- Slicing.cpp - MXNet's operators that take parts --------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
/// Python's slices of the first axes.
struct Slices : KeepsElement {
  OptionalInts begins, ends, steps;

  void describeSlices(Schema &schema) {
    schema
        .attr(
            "begin", begins,
            "Where each of the first axes begins; negative counts from the end")
        .required();
    schema.attr("end", ends, "Where each ends").required();
    schema.attr("step", steps, "The step along each; by default 1");
  }

  SmallVector<Range> rangesOf(Tensor data) const {
    require(std::ssize(begins) <= data.rank() && ends.size() == begins.size() &&
                (steps.empty() || steps.size() == begins.size()),
            "'begin', 'end' and any 'step' must be equally long, and no longer "
            "than the shape of {0}",
            data.spec());
    SmallVector<Range> ranges;
    for (size_t axis = 0; axis < begins.size(); ++axis)
      ranges.emplace_back(data.dim(axis), begins[axis], ends[axis],
                          steps.empty() ? 1 : steps[axis].value_or(1));
    return ranges;
  }

  Tensor take(Tensor data) const {
    for (auto [axis, range] : llvm::enumerate(rangesOf(data)))
      data = slice(data, axis, range);
    return data;
  }
};

struct Slice : Slices {
  void describe(Schema &schema) {
    schema.summary("Takes a slice of each of the first axes, as Python does.");
    describeSlices(schema);
    schema.input("data");
  }

  Tensor build(Tensor data) const { return take(data); }
};

struct SliceAssign : Slices {
  void describe(Schema &schema) {
    schema.summary("`lhs`, with `rhs` in the place of a `slice`.");
    describeSlices(schema);
    schema.input({"lhs", "rhs"});
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    return replaceSlice(lhs, rangesOf(lhs),
                        withShape(rhs, take(lhs).shape(), "rhs"));
  }
};

struct SliceFill : Slices {
  double value = 0;

  void describe(Schema &schema) {
    schema.summary("`data`, with a number in the place of a `slice`.");
    schema.attr("scalar", value, "The number");
    describeSlices(schema);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    return replaceSlice(data, rangesOf(data), full(take(data).spec(), value));
  }
};

struct SliceAxis {
  int64_t axis = 0;
  int64_t begin = 0;
  std::optional<int64_t> end;

  void describe(Schema &schema) {
    schema.summary("Takes a run of elements along one axis.");
    schema.attr("axis", axis, "The axis").required();
    schema
        .attr("begin", begin,
              "The first position; negative counts from the end")
        .required();
    schema.attr("end", end, "The position after the last");
    schema.input("data");
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.input("data");
    if (!data.shape())
      TypeFlow::sameShapeExcept({data, flow.output()}, axis);
  }

  Tensor build(Tensor data) const {
    Dim size = data.dim(axis);
    auto resolve = [&](int64_t index) {
      return index < 0 ? size + index : Dim(index);
    };
    Dim first = resolve(begin), last = end ? resolve(*end) : size;
    require(!provablyLess(last, first),
            "'begin' must not be after 'end', but got {0} and {1}", first,
            last);
    return slice(data, axis, first, last - first);
  }
};

struct SliceLike {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary(
        "Keeps as much of the start of some axes as `shape_like` has.");
    schema.attr("axes", axes, "The axes; by default all");
    schema.input({"data", "shape_like"});
  }

  Tensor build(Tensor data, Tensor like) const {
    if (axes.empty())
      requireRank(like, data.rank(), "shape_like");
    // A negative axis counts from the end of `data`, in both.
    for (int64_t axis : axes.empty() ? allAxes(data) : resolveAxes(data, axes))
      data = slice(data, axis, 0, like.dim(axis));
    return data;
  }
};

struct Crop : Variadic {
  Ints offset{0, 0};
  Ints sizes{0, 0};
  bool isCentred = false;

  void describe(Schema &schema) {
    schema.summary("Cuts the images of the first input to `h_w`, or to the "
                   "size of a second input.");
    schema.attr("offset", offset, "The top and the left").entries(2).atLeast(0);
    schema.attr("h_w", sizes, "The height and the width").entries(2).atLeast(0);
    schema.attr("center_crop", isCentred,
                "Whether the middle is taken, whatever `offset` says");
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    require(data.size() == 2 ||
                (data.size() == 1 && !llvm::is_contained(sizes, 0)),
            "needs two inputs, or one and 'h_w'");
    Tensor images = data[0];
    requireRank(images, 4);
    for (int64_t axis : {2, 3}) {
      Dim size = data.size() == 2 ? data[1].dim(axis) : sizes[axis - 2];
      images = slice(images, axis,
                     isCentred ? floorDiv(images.dim(axis) - size, 2)
                               : offset[axis - 2],
                     size);
    }
    return images;
  }
};

struct Splitting {
  int64_t axis = 1;
  bool dropsAxis = false;

  void describeAxis(Schema &schema) {
    schema.attr("axis", axis, "The axis");
    schema.attr("squeeze_axis", dropsAxis,
                "Whether it is dropped, its size being 1");
    schema.input("data");
  }

  Tensors finish(Tensors parts) const {
    if (dropsAxis)
      for (Tensor &part : parts)
        part = squeeze(part, axis);
    return parts;
  }
};

struct Split : Splitting {
  int64_t count = 1;

  void describe(Schema &schema) {
    schema.summary("Divides an axis into equal parts.");
    schema.attr("num_outputs", count, "How many").required().atLeast(1);
    describeAxis(schema);
    schema.outputs(count);
  }

  // An unrolled RNN's first states learn their batch size through here.
  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.input("data");
    std::optional<int64_t> rank = data.rank();
    if (!rank || data.shape())
      return;
    std::optional<Dim> size = data.dim(axis);
    int64_t at = axis < 0 ? axis + *rank : axis;
    for (int64_t index = 0; index < count; ++index) {
      Port part = flow.output(index);
      part.expectShape(PartialShape(*rank - dropsAxis));
      if (dropsAxis) {
        relateAxes(part, data, otherAxes(at, *rank));
        continue;
      }
      TypeFlow::sameShapeExcept({data, part}, at);
      if (size)
        part.expectDim(at, floorDiv(*size, count));
    }
  }

  Tensors build(Tensor data) const {
    return llvm::map_to_vector<4>(finish(splitEvenly(data, axis, count)),
                                  atLeastVector);
  }
};

struct SplitAt : Splitting, KeepsElement {
  Ints starts;
  int64_t sections = 0;

  void describe(Schema &schema) {
    schema.summary("Divides an axis into parts.");
    schema.attr("indices", starts, "Where each part begins, from 0").atLeast(0);
    schema
        .attr("sections", sections,
              "If positive, the number of parts instead; the first may be one "
              "longer")
        .atLeast(0);
    describeAxis(schema);
    schema.outputs(sections > 0 ? sections : starts.size());
  }

  Tensors build(Tensor data) const {
    Dim size = data.dim(axis), least = floorDiv(size, sections);
    Shape bounds;
    for (int64_t part = 0; part < sections; ++part)
      bounds.push_back(least * part + smallerOf(part, size - least * sections));
    if (sections == 0)
      bounds = Shape::of(starts);
    bounds.push_back(size);
    Tensors parts;
    for (auto [first, last] : llvm::zip(bounds, llvm::drop_begin(bounds)))
      parts.push_back(slice(data, axis, first, last - first));
    return finish(parts);
  }
};
} // namespace

void mxnet::populateSlicingOps(OperatorTable &table) {
  table.add<Slice>("slice", {"crop", "_npi_slice", "_npx_slice"});
  table.add<SliceAssign>("_slice_assign",
                         {"_crop_assign", "_npi_slice_assign"});
  table.add<SliceFill>("_slice_assign_scalar",
                       {"_crop_assign_scalar", "_npi_slice_assign_scalar"});
  table.add<SliceAxis>("slice_axis");
  table.add<SliceLike>("slice_like");
  table.add<Crop>("Crop");
  table.add<Split>("SliceChannel", {"split"});
  table.add<SplitAt>("_split_v2", {"_npi_split"});
}
