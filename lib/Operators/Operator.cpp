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

static void printEntry(const OperatorTable::Entry &entry, raw_ostream &os) {
  Schema schema;
  entry.create()->describe(schema);
  os << "\n## " << code(entry.name) << "\n\n" << schema.getSummary() << "\n\n";

  auto spellInput = [](const Schema::Input &input) {
    return code(input.name) + (input.isVariadic ? " (one or more)" : "") +
           (input.condition.empty() ? "" : " (" + input.condition.str() + ")");
  };
  os << "- Inputs: "
     << (schema.getInputs().empty()
             ? "none"
             : llvm::join(llvm::map_range(schema.getInputs(), spellInput),
                          ", "))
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

void OperatorTable::printReference(raw_ostream &os) const {
  SmallVector<const Entry *> sorted(llvm::make_pointer_range(entries));
  llvm::sort(sorted, [](const Entry *lhs, const Entry *rhs) {
    return lhs->name.ltrim('_').compare_insensitive(rhs->name.ltrim('_')) < 0;
  });
  for (const Entry *entry : sorted)
    printEntry(*entry, os);
}
