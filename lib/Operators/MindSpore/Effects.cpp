//===- Effects.cpp - MindSpore's operators that talk to the app -----------===//

#include "Families.h"

#include "graft/runtime.h"

using namespace graft;
using namespace graft::mindspore;

static_assert(llvm::to_underlying(ElementType::F16) == GRAFT_F16 &&
                  llvm::to_underlying(ElementType::Str) == GRAFT_STR,
              "descriptions pass an element type by its number");

/// The first `count` elements, in one of the types that the runtime prints.
static Tensor excerptOf(Tensor x, int64_t count) {
  x = flatten(isComplex(x.element()) ? components(x) : x);
  x = slice(x, 0, 0, count < 0 ? x.dim(0) : smallerOf(count, x.dim(0)));
  if (x.element() == ElementType::Str || x.element() == ElementType::U64)
    return x;
  return cast(x, isFloat(x.element()) ? ElementType::F64 : ElementType::I64);
}

namespace {
struct TalksToApp {
  static void describeEffect(Schema &schema, StringRef summary) {
    schema.summary(summary);
    schema.gradient(Gradient::Zero);
    schema.placement(Placement::PartlyInRuntime);
  }
};

struct Assert : TalksToApp {
  int64_t shown = 3;

  void describe(Schema &schema) {
    describeEffect(schema, "Unless the condition holds, ends the call with "
                           "`GRAFT_ASSERTION_FAILED` and a message that shows "
                           "the tuple `data`. Gives None.");
    schema.attr("summarize", shown,
                "How many elements of each tensor to show; all if negative");
    schema.input("condition", Holds::Bools).single();
    schema.input("data");
  }

  Datum build(Tensor condition, const Datum &data) const {
    Datum::Tuple parts = data.getIf<Datum::Tuple>()
                             ? *data.getIf<Datum::Tuple>()
                             : Datum::Tuple{data};
    branch(
        condition, [] { return Tensors(); },
        [&] {
          std::string text = "the assertion failed";
          Tensors inputs;
          for (const Datum &part : parts) {
            if (part.getIf<std::string>()) {
              text += ": " + part.to<std::string>();
              continue;
            }
            Tensor excerpt = excerptOf(part.tensorOrNumber(), shown);
            inputs.append({describeForEffect(excerpt.spec()), excerpt});
          }
          inputs.insert(inputs.begin(), integer(std::ssize(inputs) / 2));
          return runEffect("assert", text + (inputs.size() > 1 ? ":" : ""),
                           inputs, {}, Repetition::Harmless);
        });
    return {Datum::None()};
  }
};

template <bool IsScalar>
struct Summary : TalksToApp {
  static void describe(Schema &schema) {
    describeEffect(schema, "Hands `value` to `graft_options.summary`, under "
                           "the String `tag`. Gives None.");
    schema.input("tag");
    schema.input("value").isSingle = IsScalar;
  }

  static Datum build(const std::string &tag, const Datum &value) {
    Tensor tensor = value.tensorOrNumber();
    runEffect("summary", tag, {describeForEffect(tensor.spec()), tensor}, {},
              Repetition::Forbidden);
    return {Datum::None()};
  }
};

struct GetNext : TalksToApp {
  ElementTypes elements;
  IntTuples shapes;
  int64_t count = 0;
  std::string queue;

  void describe(Schema &schema) {
    describeEffect(schema,
                   "A tuple of tensors that `graft_options.next_batch` fills.");
    schema.attr("types", elements, "Their element types").required();
    schema.attr("shapes", shapes, "Their shapes").required();
    schema.attr("output_num", count, "How many there are").required();
    schema
        .attr("shared_name", queue,
              "The name of the queue, which the callback receives")
        .required();
  }

  Datum build() const {
    require(
        std::ssize(elements) == count && std::ssize(shapes) == count,
        "'types' and 'shapes' must each have {0} entries, but have {1} and {2}",
        count, elements.size(), shapes.size());
    SmallVector<TensorSpec> results;
    Tensors inputs{integer(count)};
    for (auto [element, shape] : llvm::zip_equal(elements, shapes))
      inputs.push_back(describeForEffect(
          results.emplace_back(TensorSpec{element, Shape::of(shape)})));
    results.push_back(
        {ElementType::U8, {count, static_cast<int64_t>(sizeof(graft_tensor))}});
    return tupleOf(ArrayRef<Tensor>(runEffect("next_batch", queue, inputs,
                                              results, Repetition::Forbidden))
                       .drop_back());
  }
};
} // namespace

void mindspore::populateEffectOps(OperatorTable &table) {
  table.add<Assert>("Assert");
  table.add<GetNext>("GetNext");
  table.add<Summary<true>>("ScalarSummary");
  table.add<Summary<false>>("TensorSummary");
}
