//===- InputRules.cpp - What a schema says of inputs and results ----------===//

#include "InputRules.h"

#include "graft/Operators/Functions.h"

using namespace graft;

static void requireKind(const Schema::Input &declared, const TensorSpec &spec) {
  // In the order of `Holds`.
  const std::array<std::pair<bool, StringRef>, 5> kinds{
      {{true, ""},
       {isFloat(spec.element), "floats"},
       {isInteger(spec.element), "integers"},
       {spec.element == ElementType::Bool, "bool"},
       {spec.element == ElementType::Str, "strings"}}};
  auto [holds, words] = kinds[llvm::to_underlying(declared.holds)];
  require(holds, "'{0}' must hold {1}, but got {2}", declared.name, words,
          spec);
}

Tensor InputRules::widenFloats(StringRef name, Tensor given) {
  ElementType stored = storedFloats.value_or(given.element());
  storedFloats = stored;
  require(computeType(given.element()) == computeType(stored) ||
              given.shape().numElements() == 1,
          "'{0}' must hold {1} as the inputs before it do, but got {2}", name,
          stored, given.spec());
  return cast(given, computeType(stored));
}

Tensor InputRules::admit(const Schema::Input &declared, Tensor given) {
  seen.push_back(given);
  requireKind(declared, given.spec());
  require(given.rank() >= declared.leastRank &&
              given.rank() <= declared.mostRank,
          "'{0}' must have rank {1}, but got {2}", declared.name,
          declared.spellRanks(), given.spec());
  if (declared.isSingle) {
    require(assumeEqual(given.shape().numElements(), 1),
            "'{0}' must have one element, but got {1}", declared.name,
            given.spec());
    given = reshape(given, {});
  }
  if (declared.isLikeFirst)
    given = withShape(given, seen.front().shape(), declared.name);
  return declared.holds == Holds::Floats ? widenFloats(declared.name, given)
                                         : given;
}

static Tensor vectorOf(ArrayRef<Datum> parts) {
  Shape sizes;
  Tensors scalars;
  for (const Datum &part : parts) {
    const auto *number = part.getIf<Number>();
    if (std::optional<Dim> size = number ? number->size() : std::nullopt)
      sizes.push_back(*size);
  }
  if (sizes.size() == parts.size())
    return sizesAsVector(sizes);
  for (const Datum &part : parts)
    scalars.push_back(part.tensorOrNumber());
  return stack(scalars, 0);
}

Datum InputRules::admit(const Schema::Input &declared, const Datum &given) {
  std::string spelling = given.getSpelling().str();
  if (const auto *tensor = given.getIf<Tensor>())
    return {admit(declared, *tensor), spelling};
  if (const auto *variable = given.getIf<Variable>()) {
    if (declared.holds != Holds::Floats)
      return {Variable{admit(declared, variable->value), variable->store},
              spelling};
    return {Variable{admit(declared, variable->value),
                     [stored = *variable](Tensor next) {
                       stored.store(reshape(cast(next, stored.value.element()),
                                            stored.value.shape()));
                     }},
            spelling};
  }
  if (const auto *number = given.getIf<Number>();
      number && declared.holds != Holds::Anything) {
    ElementType element =
        declared.holds == Holds::Floats
            ? computeType(storedFloats.value_or(ElementType::F32))
            : number->element();
    return {admit(declared, number->toTensor(element)), spelling};
  }
  const auto *parts = given.getIf<Datum::Tuple>();
  if (!parts)
    return given;
  if (declared.holds == Holds::Integers)
    return {admit(declared, vectorOf(*parts)), spelling};
  Datum::Tuple admitted;
  for (const Datum &part : *parts)
    admitted.push_back(admit(declared, part));
  return {admitted, spelling};
}

Datum InputRules::finish(const Datum &result, size_t roundedCount,
                         Gradient gradient) const {
  if (const auto *parts = result.getIf<Datum::Tuple>()) {
    Datum::Tuple finished;
    for (auto [position, part] : llvm::enumerate(*parts))
      finished.push_back(
          finish(part, position < roundedCount ? SIZE_MAX : 0, gradient));
    return {finished};
  }
  if (!result.getIf<Tensor>())
    return result;
  auto tensor = result.to<Tensor>();
  if (storedFloats && roundedCount > 0 &&
      tensor.element() == computeType(*storedFloats))
    tensor = cast(tensor, *storedFloats);
  if (gradient == Gradient::Derived || tensor.element() == ElementType::Bool)
    return {tensor};
  return {gradient == Gradient::Zero ? stopGradient(tensor)
                                     : withoutGradient(tensor, seen)};
}
