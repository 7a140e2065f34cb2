//===- Operator.cpp - The table of operators ------------------------------===//

#include "graft/Operators/Operator.h"

#include "llvm/ADT/StringExtras.h"

using namespace graft;

void OperatorTable::add(Entry entry) {
  positions[entry.name] = entries.size();
  for (StringRef alias : entry.aliases)
    positions[alias] = entries.size();
  entries.push_back(std::move(entry));
}

const OperatorTable::Entry *OperatorTable::find(StringRef name) const {
  auto found = positions.find(name);
  return found == positions.end() ? nullptr : &entries[found->second];
}

const OperatorTable::Entry *OperatorTable::findQualified(StringRef name) const {
  auto [prefix, rest] = name.split('.');
  return prefix == framework ? find(rest) : nullptr;
}

static std::string code(StringRef text) { return ("`" + text + "`").str(); }

void graft::printReference(const OperatorTable::Entry &entry, raw_ostream &os) {
  Schema schema;
  entry.create()->describe(schema);
  os << "\n## " << code(entry.name) << "\n\n" << schema.getSummary() << "\n\n";

  auto spellInput = [](const Schema::Input &input) {
    return code(input.name) + (input.isVariadic ? " (one or more)" : "") +
           (input.condition.empty() ? "" : " (" + input.condition.str() + ")");
  };
  // An input that is absent with no condition belongs to a sibling operator.
  auto inputs = llvm::filter_to_vector(
      schema.getInputs(), [](const Schema::Input &input) {
        return input.isPresent || !input.condition.empty();
      });
  os << "- Inputs: "
     << (inputs.empty() ? "none"
                        : llvm::join(llvm::map_range(inputs, spellInput), ", "))
     << '\n';
  if (!entry.aliases.empty())
    os << "- Other names: "
       << llvm::join(llvm::map_range(entry.aliases, code), ", ") << '\n';
  if (!schema.getIgnored().empty())
    os << "- Accepted, with no effect: "
       << llvm::join(llvm::map_range(schema.getIgnored(), code), ", ") << '\n';

  if (!schema.getAttributes().empty())
    os << "\n| Attribute | Value | Default | Meaning |\n|---|---|---|---|\n";
  for (const Schema::Attribute &attribute : schema.getAttributes())
    os << formatv(
        "| `{0}` | {1} | {2} | {3} |\n", attribute.name, attribute.expected,
        attribute.isRequired ? "required" : code(attribute.defaultValue),
        attribute.summary);
}

void graft::printNames(const OperatorTable::Entry &entry, raw_ostream &os) {
  os << entry.name;
  if (!entry.aliases.empty())
    os << " (" << llvm::join(entry.aliases, ", ") << ')';
  os << '\n';
}

SmallVector<const OperatorTable::Entry *> OperatorTable::sorted() const {
  SmallVector<const Entry *> sorted(llvm::make_pointer_range(entries));
  llvm::sort(sorted, [](const Entry *lhs, const Entry *rhs) {
    int order = lhs->name.ltrim('_').compare_insensitive(rhs->name.ltrim('_'));
    return order != 0 ? order < 0 : lhs->name < rhs->name;
  });
  return sorted;
}
