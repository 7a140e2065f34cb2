//===- Builtins.cpp - The built-in names of Graft graphs ------------------===//
//
// The importer applies these where a node names one, and specialization where a
// call's callee turns out to be one.
//
//===----------------------------------------------------------------------===//

#include "graft/Import/Builtins.h"

#include "Graft/Ops.h"
#include "graft/Operators/MindSpore.h"
#include "graft/Operators/Node.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;

namespace {
/// A built-in that is an op of the dialect instead of an entry of the operator
/// table.
struct Structural {
  static constexpr size_t unbounded = SIZE_MAX;

  StringRef name;
  size_t leastInputs;
  size_t mostInputs;
  SmallVector<StringRef, 4> flags;
  /// `flags` has the ones that are true.
  Value (*build)(ImplicitLocOpBuilder &builder, Type any, ValueRange inputs,
                 const llvm::StringSet<> &flags);
};
} // namespace

template <PackKind Kind>
static Value pack(ImplicitLocOpBuilder &builder, Type any, ValueRange inputs,
                  const llvm::StringSet<> &) {
  return PackOp::create(builder, any, Kind, inputs);
}

template <typename Op>
static Value plain(ImplicitLocOpBuilder &builder, Type any, ValueRange inputs,
                   const llvm::StringSet<> &) {
  return Op::create(builder, TypeRange(any), inputs,
                    ArrayRef<NamedAttribute>());
}

template <bool Shallow>
static Value map(ImplicitLocOpBuilder &builder, Type any, ValueRange inputs,
                 const llvm::StringSet<> &flags) {
  return HyperMapOp::create(builder, any, inputs.front(), inputs.drop_front(),
                            Shallow, flags.contains("reverse"));
}

static Value gradient(ImplicitLocOpBuilder &builder, Type any,
                      ValueRange inputs, const llvm::StringSet<> &flags) {
  if (flags.contains("get_by_list") != (inputs.size() == 2)) {
    builder.emitError(
        "takes a tuple of parameters exactly if 'get_by_list' is true");
    return nullptr;
  }
  return GradOp::create(
      builder, any, inputs[0], inputs.size() == 2 ? inputs[1] : Value(),
      flags.contains("get_all"), flags.contains("get_by_list"),
      flags.contains("sens_param"), flags.contains("get_value"));
}

/// Nodes already take effect in order.
static Value first(ImplicitLocOpBuilder &, Type, ValueRange inputs,
                   const llvm::StringSet<> &) {
  return inputs.front();
}

static ArrayRef<Structural> structurals() {
  static const Structural table[] = {
      {"Call", 1, Structural::unbounded, {}, plain<CallOp>},
      {"Depend", 2, 2, {}, first},
      {"GradOperation",
       1,
       2,
       {"get_all", "get_by_list", "sens_param", "get_value"},
       gradient},
      {"HyperMap", 2, Structural::unbounded, {"reverse"}, map<false>},
      {"MakeList", 0, Structural::unbounded, {}, pack<PackKind::List>},
      {"MakeTuple", 0, Structural::unbounded, {}, pack<PackKind::Tuple>},
      {"Map", 2, Structural::unbounded, {"reverse"}, map<true>},
      {"Partial", 1, Structural::unbounded, {}, pack<PackKind::Partial>},

      {"StopGradient", 1, 1, {}, plain<StopGradientOp>},
      {"Switch", 3, 3, {}, plain<SwitchOp>},
      {"SwitchLayer", 2, 2, {}, plain<SwitchLayerOp>},
      {"TupleGetItem", 2, 2, {}, plain<GetItemOp>},
  };
  return table;
}

ArrayRef<StringRef> graft::builtinNames() {
  static const SmallVector<StringRef> names = [] {
    auto all = llvm::map_to_vector(
        structurals(), [](const Structural &entry) { return entry.name; });
    for (const OperatorTable::Entry &entry :
         mindspore::operators().getEntries())
      all.push_back(entry.name);
    return all;
  }();
  return names;
}

static FailureOr<Value> applyStructural(ImplicitLocOpBuilder &builder,
                                        const Structural &entry,
                                        ValueRange inputs,
                                        const AttributeMap &attributes) {
  if (inputs.size() < entry.leastInputs || inputs.size() > entry.mostInputs) {
    bool isShort = inputs.size() < entry.leastInputs;
    StringRef bound = isShort ? "at least " : "at most ";
    return builder.emitError(
        formatv("takes {0}{1} inputs, but got {2}",
                entry.leastInputs == entry.mostInputs ? "" : bound,
                isShort ? entry.leastInputs : entry.mostInputs, inputs.size()));
  }
  llvm::StringSet<> flags;
  for (const auto &[name, text] : attributes) {
    if (!llvm::is_contained(entry.flags, name))
      return builder.emitError("there is no attribute " + quote(name) +
                               suggest(name, entry.flags));
    std::optional<bool> isSet = AttributeSyntax<bool>::parse(text);
    if (!isSet)
      return builder.emitError(
          quote(name) + " must be true or false, but got " + quote(text));
    if (*isSet)
      flags.insert(name);
  }
  return entry.build(builder, builder.getType<AnyType>(), inputs, flags);
}

static FailureOr<Value> applyOperator(ImplicitLocOpBuilder &builder,
                                      StringRef name, ValueRange inputs,
                                      const AttributeMap &attributes) {
  const OperatorTable &table = mindspore::operators();
  const OperatorTable::Entry *entry = table.find(name);
  if (!entry)
    return builder.emitError("the operator " + quote(name) +
                             " is not supported");
  if (Error error =
          Node::configure(*entry, attributes, inputs.size(), 0).takeError())
    return builder.emitError(llvm::toString(std::move(error)));
  NamedAttrList options;
  for (const auto &[key, text] : attributes)
    options.append(key, builder.getStringAttr(text));
  return OperatorOp::create(builder, builder.getType<AnyType>(),
                            table.qualifiedName(*entry), inputs,
                            options.getDictionary(builder.getContext()),
                            /*subgraphsCount=*/0)
      .getResult(0);
}

Value graft::applyBuiltin(OpBuilder &outer, Location loc, StringRef name,
                          ValueRange inputs, const AttributeMap &attributes) {
  ImplicitLocOpBuilder builder(loc, outer);
  const auto *entry =
      llvm::find_if(structurals(), [&](const Structural &candidate) {
        return candidate.name == name;
      });
  return (entry == structurals().end()
              ? applyOperator(builder, name, inputs, attributes)
              : applyStructural(builder, *entry, inputs, attributes))
      .value_or(Value());
}
