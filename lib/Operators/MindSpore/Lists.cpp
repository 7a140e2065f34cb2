//===- Lists.cpp - MindSpore's tensor lists and arrays --------------------===//
//
// Both are plain tensors, with the items along axis 0. So they pass through
// branches, loops and gradients as any tensor does.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor checkedIndex(Tensor list, Tensor index) {
  return checkRange(index, 0, list.dim(0), "'index'");
}

namespace {
struct Typed {
  std::optional<ElementType> element;

  void describeElement(Schema &schema) {
    schema.attr("element_dtype", element, "The items' element type");
    schema.ignore({"shape_type"});
  }

  /// In `item`, -1 stands for any size, and alone for any shape.
  void requireItems(Tensor list, const Shape &item = {-1}) const {
    Shape own = list.shape().from(1);
    require(list.element() == element.value_or(list.element()),
            "the list must hold {0}, but has type {1}",
            element.value_or(list.element()), list.spec());
    require(item == Shape{-1} || llvm::equal(own, item,
                                             [](Dim size, Dim wanted) {
                                               return wanted == -1 ||
                                                      assumeEqual(size, wanted);
                                             }),
            "the items must have shape {0}, but the list has type {1}", item,
            list.spec());
  }
};

struct Reserving {
  int64_t capacity = 256;

  void describeCapacity(Schema &schema, StringRef summary) {
    schema.attr("capacity", capacity, summary).atLeast(0);
    schema.gradient(Gradient::Zero);
  }

  Dim lengthOf(Tensor count) const {
    std::optional<Shape> known = knownSizes(count);
    return known ? known->front() : measureUpTo(count, capacity, "capacity");
  }
};

struct ReserveList : Typed, Reserving {
  void describe(Schema &schema) {
    schema.summary("A list of `count` items, which begin as zeros.");
    describeElement(schema);
    describeCapacity(schema, "The most items, where `count` depends on data");
    schema.input("element_shape");
    schema.integers("count").single();
  }

  Tensor build(const Shape &item, Tensor count) const {
    return full(
        {element.value_or(ElementType::F32), Shape{lengthOf(count)} | item}, 0);
  }
};

struct ReserveArray : Reserving {
  Ints item;
  ElementType element = ElementType::F32;
  bool grows = false;

  void describe(Schema &schema) {
    schema.summary("An array of `size` items, which begin as zeros.");
    schema.attr("element_shape", item, "The shape of an item")
        .required()
        .atLeast(0);
    schema.attr("data_type", element, "Its element type");
    schema.attr("dynamic_size", grows, "Whether a write may go past the end");
    describeCapacity(
        schema,
        "The most items, with dynamic_size or where `size` depends on data");
    schema.ignore({"identical_element_shapes"});
    schema.integers("size").single();
  }

  Tensor build(Tensor size) const {
    Dim length = lengthOf(size);
    require(!provablyLess(length, 0),
            "'size' must not be negative, but got {0}", length);
    return full({element, Shape{grows ? largerOf(length, capacity) : length} |
                              Shape::of(item)},
                0);
  }
};

template <Text Summary>
struct WholeList : Typed {
  int64_t count = -1;

  void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    describeElement(schema);
    schema.attr("num_elements", count, "Unless -1, the number of items")
        .atLeast(-1);
    schema.input("items").ranks(1);
    schema.input("element_shape");
  }

  Tensor build(Tensor list, const Shape &item) const {
    requireItems(list, item);
    require(count == -1 || assumeEqual(list.dim(0), count),
            "'num_elements' must be {0}, but got {1}", list.dim(0), count);
    return list;
  }
};

struct ReadItem : Typed {
  void describe(Schema &schema) {
    schema.summary("One item of a list or an array.");
    describeElement(schema);
    schema.input("list").ranks(1);
    schema.integers("index").single();
    schema.input("element_shape").mayBeOmitted("optional");
  }

  Tensor build(Tensor list, Tensor index,
               const std::optional<Shape> &item) const {
    requireItems(list, item.value_or(Shape{-1}));
    return gather(list, checkedIndex(list, index), 0);
  }
};

struct WriteItem : Typed {
  void describe(Schema &schema) {
    schema.summary(
        "A list or an array with one item replaced. The old one is unchanged.");
    describeElement(schema);
    schema.input("list").ranks(1);
    schema.integers("index").single();
    schema.input("item");
  }

  Tensor build(Tensor list, Tensor index, Tensor item) const {
    requireItems(list);
    return overwrite(list, checkedIndex(list, index),
                     withShape(item, list.shape().from(1), "item"), 0);
  }
};
} // namespace

void mindspore::populateListOps(OperatorTable &table) {
  table.add<ReserveList>("TensorListReserve");
  table.add<ReserveArray>("TensorArray");
  table.add<WholeList<"A list of the slices along axis 0.">>(
      "TensorListFromTensor");
  table.add<WholeList<"A list's items along a new first axis.">>(
      "TensorListStack");
  table.add<ReadItem>("TensorListGetItem", {"TensorArrayRead"});
  table.add<WriteItem>("TensorListSetItem", {"TensorArrayWrite"});
}
