//===- Node.cpp - One use of an operator ----------------------------------===//

#include "graft/Operators/Node.h"
#include "InputRules.h"
#include "graft/Operators/Dimensions.h"

using namespace graft;

static SmallVector<StringRef>
attributeNames(const OperatorTable::Entry &entry) {
  Schema schema;
  entry.create()->describe(schema);
  SmallVector<StringRef> names(schema.getIgnored());
  for (const Schema::Attribute &attribute : schema.getAttributes())
    names.push_back(attribute.name);
  return names;
}

SmallVector<StringRef>
graft::unknownAttributes(const OperatorTable::Entry &entry,
                         const AttributeMap &attributes) {
  SmallVector<StringRef> known = attributeNames(entry), unknown;
  for (StringRef name : llvm::make_first_range(attributes)) {
    bool isHint = name.starts_with("__") && name.ends_with("__");
    if (!isHint && !llvm::is_contained(known, name))
      unknown.push_back(name);
  }
  return unknown;
}

void Node::assignInputs(size_t count) {
  for (auto [slot, input] : llvm::enumerate(declared))
    input.isPresent &= !input.isOptional || slot < count;
  std::vector<std::string> names;
  bool hasList = false;
  for (const Schema::Input &input : declared)
    if (input.isPresent) {
      names.push_back(input.name.str());
      hasList |= input.isVariadic;
    }
  require(hasList ? count >= names.size() : count == names.size(),
          "takes {0}{1} input{2}{3}, but got {4}", hasList ? "at least " : "",
          names.size(), names.size() == 1 ? "" : "s",
          names.empty() ? "" : " (" + listOf(names, "and") + ")", count);
  for (auto [slot, input] : llvm::enumerate(declared))
    if (input.isPresent)
      slotOfInput.append(input.isVariadic ? count - names.size() + 1 : 1, slot);
}

Expected<Node> Node::configure(const OperatorTable::Entry &entry,
                               const AttributeMap &attributes,
                               size_t inputCount, size_t subgraphCount) {
  return catchRefusal([&] {
    // First, so that a misspelt attribute is not reported as a missing one.
    for (StringRef name : unknownAttributes(entry, attributes))
      refuse("there is no attribute {0}{1}", quote(name),
             suggest(name, attributeNames(entry)));
    Node node;
    node.definition = entry.create();
    Schema schema(&attributes);
    node.definition->describe(schema);
    node.declared = schema.getInputs();
    node.outputs = schema.getOutputCount();
    node.roundedCount = schema.getRoundedCount();
    node.gradient = schema.getGradient();
    node.assignInputs(inputCount);
    require(subgraphCount == schema.getSubgraphCount(),
            "takes {0} subgraphs, but got {1}", schema.getSubgraphCount(),
            subgraphCount);
    return node;
  });
}

Expected<bool> Node::infer(MutableArrayRef<PartialSpec> inputs,
                           MutableArrayRef<PartialSpec> results,
                           SubgraphInference subgraphs) {
  return catchRefusal([&] {
    TypeFlow flow;
    flow.subgraphInference = subgraphs;
    assumptions.clear();
    for (auto [position, known] : llvm::enumerate(inputs)) {
      const Schema::Input &slot = input(position);
      flow.inputNames.push_back(slot.name);
      flow.inputPorts.emplace_back(slot.isVariadic
                                       ? formatv("input {0}", position).str()
                                       : quote(slot.name),
                                   &known, &assumptions);
    }
    for (auto [position, known] : llvm::enumerate(results))
      flow.outputPorts.emplace_back(results.size() == 1
                                        ? "the output"
                                        : formatv("output {0}", position).str(),
                                    &known, &assumptions);
    definition->infer(flow);
    return !flow.isPostponed &&
           llvm::all_of(inputs, [](const PartialSpec &input) {
             return input.complete().has_value();
           });
  });
}

Expected<Data> Node::expand(ArrayRef<Datum> inputs) {
  return catchRefusal([&] {
    for (auto [lhs, rhs] : assumptions)
      assumeEqual(lhs, rhs);
    InputRules rules;
    SmallVector<Datum> admitted;
    for (auto [position, given] : llvm::enumerate(inputs))
      admitted.push_back(rules.admit(input(position), given));
    inputs = admitted;
    SmallVector<ArrayRef<Datum>> slots;
    for (size_t slot = 0; slot < declared.size(); ++slot) {
      slots.push_back(inputs.take_front(llvm::count(slotOfInput, slot)));
      inputs = inputs.drop_front(slots.back().size());
      if (declared[slot].isOptional && !slots.back().empty() &&
          slots.back().front().getIf<Datum::None>())
        slots.back() = {};
    }
    Data results = definition->build(slots);
    results.truncate(outputs);
    for (Datum &result : results)
      result = rules.finish(result, roundedCount, gradient);
    return results;
  });
}
