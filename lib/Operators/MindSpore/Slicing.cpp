//===- Slicing.cpp - MindSpore's slices and splits ------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// A size of -1 runs to the end.
static Tensor sliceAxes(Tensor x, ArrayRef<int64_t> axes, const Shape &begin,
                        const Shape &sizes) {
  require(begin.size() == axes.size() && sizes.size() == axes.size(),
          "there must be a start and a size for each of {0} axes, but got {1} "
          "and {2}",
          axes.size(), begin, sizes);
  for (auto [axis, start, size] : llvm::zip_equal(axes, begin, sizes))
    x = slice(x, axis, start, size == -1 ? x.dim(axis) - start : size);
  return x;
}

static Tensor sliceAll(Tensor x, const Shape &begin, const Shape &sizes) {
  return sliceAxes(x, allAxes(x), begin, sizes);
}

static constexpr int mostParts = 1 << 16;

namespace {
struct SliceSome {
  std::optional<Ints> axes;

  void describe(Schema &schema) {
    schema.summary("`Slice` along some axes.");
    schema.attr("axes", axes,
                "To which axes `begin` and `size` belong; for None, all");
    schema.input({"x", "begin", "size"});
  }

  Tensor build(Tensor x, const Shape &begin, const Shape &sizes) const {
    return sliceAxes(x, resolveAxes(x, axes.value_or(allAxes(x))), begin,
                     sizes);
  }
};

struct Crop {
  int64_t firstAxis = 0;
  Ints offsets;

  void describe(Schema &schema) {
    schema.summary("The block of `x` that has the shape of `like`.");
    schema.attr("axis", firstAxis, "The first axis that has an offset")
        .required();
    schema
        .attr("offsets", offsets,
              "Where the block begins on those axes, or one number for all")
        .required()
        .atLeast(0);
    schema.input({"x", "like"});
  }

  Tensor build(Tensor x, Tensor like) const {
    int64_t first = x.axis(firstAxis);
    Shape starts = offsets.size() == 1
                       ? Shape(x.rank() - first, offsets.front())
                       : Shape::of(offsets);
    return sliceAll(x, Shape(first, 0) | starts, like.shape());
  }
};

struct StridedSlice {
  int64_t openBegins = 0;
  int64_t openEnds = 0;
  int64_t ellipses = 0;
  int64_t newAxes = 0;
  int64_t indices = 0;

  void describe(Schema &schema) {
    schema.summary(
        "Python's indexing, with an entry of `begin`, `end` and `strides` for "
        "each item. Bit `i` of a mask changes item `i`.");
    schema.attr("begin_mask", openBegins, "The items that have no start")
        .atLeast(0);
    schema.attr("end_mask", openEnds, "The items that have no end").atLeast(0);
    schema.attr("ellipsis_mask", ellipses, "The item that is `...`").atLeast(0);
    schema.attr("new_axis_mask", newAxes, "The items that are `None`")
        .atLeast(0);
    schema
        .attr("shrink_axis_mask", indices,
              "The items that are the plain index in `begin`")
        .atLeast(0);
    require(llvm::popcount(static_cast<uint64_t>(ellipses)) <= 1,
            "'ellipsis_mask' must have at most one bit, but got {0}", ellipses);
    schema.input({"x", "begin", "end", "strides"});
  }

  static bool has(int64_t mask, int64_t item) {
    return item < 63 && (mask >> item & 1) != 0;
  }

  Tensor build(Tensor x, const Shape &begin, const Shape &end,
               const Ints &strides) const {
    int64_t count = begin.rank(), taken = 0;
    require(end.rank() == count && std::ssize(strides) == count,
            "'begin', 'end' and 'strides' must have one length, but got {0}, "
            "{1} and {2}",
            begin, end, spell(strides));
    require(!llvm::is_contained(strides, 0), "no stride may be 0, but got {0}",
            spell(strides));
    for (int64_t item = 0; item < count; ++item)
      taken += !has(ellipses | newAxes, item);
    require(taken <= x.rank(), "{0} has too few axes for {1} indices", x.spec(),
            taken);

    int64_t axis = 0, skipped = x.rank() - taken;
    for (int64_t item = 0; item < count; ++item) {
      auto unless = [&](int64_t mask, Dim bound) {
        return has(mask, item) ? std::nullopt : std::optional(bound);
      };
      if (has(ellipses, item)) {
        axis += skipped;
      } else if (has(newAxes, item)) {
        x = expandDims(x, axis++);
      } else if (has(indices, item)) {
        x = sliceAt(x, axis,
                    provablyLess(begin[item], 0) ? x.dim(axis) + begin[item]
                                                 : begin[item]);
      } else {
        x = slice(x, axis,
                  Range(x.dim(axis), unless(openBegins, begin[item]),
                        unless(openEnds, end[item]), strides[item]));
        ++axis;
      }
    }
    return x;
  }
};

struct Split {
  int64_t axis = 0;
  int64_t count = 1;

  void describe(Schema &schema) {
    schema.summary("A tuple of equal parts.");
    schema.attr("axis", axis, "The axis");
    schema.attr("output_num", count, "How many").atLeast(1).atMost(mostParts);
    schema.input("x");
  }

  Datum build(Tensor x) const { return tupleOf(splitEvenly(x, axis, count)); }
};

struct SplitBySizes {
  Ints sizes;
  int64_t axis = 0;
  int64_t count = 0;

  void describe(Schema &schema) {
    schema.summary("A tuple of parts with the given sizes.");
    schema.attr("num_split", count, "How many").required().atLeast(1);
    schema
        .attr("size_splits", sizes,
              "Their sizes, of which one may be -1 for the rest")
        .required()
        .atLeast(-1);
    schema.attr("split_dim", axis, "The axis").required();
    schema.input("x");
  }

  Datum build(Tensor x) const {
    Dim rest = x.dim(axis), start = 0;
    for (int64_t size : sizes)
      rest = rest - std::max<int64_t>(size, 0);
    int64_t open = llvm::count(sizes, -1);
    require(std::ssize(sizes) == count &&
                (open == 0 ? assumeEqual(rest, 0)
                           : open == 1 && !provablyLess(rest, 0)),
            "'size_splits' must be {0} sizes that add up to {1}, but got {2}",
            count, x.dim(axis), spell(sizes));
    Tensors parts;
    for (int64_t size : sizes) {
      parts.push_back(slice(x, axis, start, size == -1 ? rest : size));
      start = start + parts.back().dim(axis);
    }
    return tupleOf(parts);
  }
};

struct SplitWithOverlap {
  int64_t axis = 0;
  int64_t count = 0;
  Ints ratios;
  Ints before;
  Ints after;

  void describe(Schema &schema) {
    schema.summary("A tuple of parts in given proportions, each of which "
                   "reaches into its neighbours. Cuts are rounded up.");
    schema.attr("split_dim", axis, "The axis").required();
    schema.attr("number_split", count, "How many").required().atLeast(1);
    schema.attr("ratio", ratios, "Their proportions").required().atLeast(1);
    schema.attr("extend_top", before, "How far each reaches back").required();
    schema.attr("extend_bottom", after, "How far each reaches on").required();
    schema.input("x");
  }

  Datum build(Tensor x) const {
    require(
        llvm::all_equal(
            {count, std::ssize(ratios), std::ssize(before), std::ssize(after)}),
        "'ratio', 'extend_top' and 'extend_bottom' must each have {0} entries",
        count);
    Dim total = 0, share = 0;
    for (int64_t ratio : ratios)
      total = total + ratio;
    Tensors parts;
    for (auto [ratio, back, on] : llvm::zip_equal(ratios, before, after)) {
      Dim start = ceilDiv(x.dim(axis) * share, total) - back;
      share = share + ratio;
      parts.push_back(slice(x, axis, start,
                            ceilDiv(x.dim(axis) * share, total) + on - start));
    }
    return tupleOf(parts);
  }
};

struct Unstack {
  int64_t axis = 0;
  std::optional<int64_t> count;

  void describe(Schema &schema) {
    schema.summary("A tuple of the slices along an axis, without it.");
    schema.attr("axis", axis, "The axis");
    schema.attr("num", count, "Its size, which a named dimension needs")
        .atLeast(0);
    schema.input("x");
  }

  Datum build(Tensor x) const {
    x = conform(x, axis, count ? *count : x.dim(axis));
    require(!count || x.dim(axis) == *count, "'num' must be {0}, but got {1}",
            x.dim(axis), count.value_or(0));
    require(fixedSize(x.dim(axis)) <= mostParts,
            "there can be at most {0} parts, but {1} has more", mostParts,
            x.spec());
    return tupleOf(unstack(x, axis));
  }
};
} // namespace

void mindspore::populateSlicingOps(OperatorTable &table) {
  table.add<Simple<sliceAll, "x, begin, size",
                   "A block. A size of -1 runs to the end.">>("Slice");
  table.add<SliceSome>("SliceFusion");
  table.add<Crop>("Crop");
  table.add<StridedSlice>("StridedSlice");
  table.add<Split>("Split");
  table.add<SplitBySizes>("SplitV");
  table.add<SplitWithOverlap>("SplitWithOverlap");
  table.add<Unstack>("Unstack", {"Unpack"});
}
