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

static std::string spellInput(const Schema::Input &input) {
  // In the order of `Holds`.
  constexpr std::array kinds{"", "floats", "integers", "bool", "str"};
  std::vector<std::string> notes;
  if (input.isVariadic)
    notes.emplace_back("one or more");
  if (input.holds != Holds::Anything)
    notes.emplace_back(kinds[llvm::to_underlying(input.holds)]);
  if (input.isSingle)
    notes.emplace_back("one element");
  if (input.leastRank > 0)
    notes.push_back("rank " + input.spellRanks());
  if (input.isAssigned)
    notes.emplace_back("assigned");
  if (!input.condition.empty())
    notes.push_back(input.condition.str());
  return code(input.name) +
         (notes.empty() ? "" : " (" + llvm::join(notes, ", ") + ")");
}

static void printSupport(const Schema &schema, raw_ostream &os) {
  // In the order of `Gradient`.
  constexpr std::array gradients{"yes", "zero",
                                 "none; to need one is an error"};
  os << "- Gradient: " << gradients[llvm::to_underlying(schema.getGradient())]
     << "\n- Targets: cpu"
     << (schema.getPlacement() == Placement::Kernels
             ? ""
             : ", with a step in the runtime")
     << '\n';
}

void graft::printReference(const Listing &entry, bool withSupport,
                           raw_ostream &os) {
  Schema schema;
  entry.describe(schema);
  os << "\n## " << code(entry.name) << "\n\n" << schema.getSummary() << "\n\n";

  // An input that is absent with no condition belongs to a sibling operator.
  auto inputs = llvm::filter_to_vector(
      schema.getInputs(), [](const Schema::Input &input) {
        return input.isPresent || !input.condition.empty();
      });
  os << "- Inputs: "
     << (inputs.empty() ? "none"
                        : llvm::join(llvm::map_range(inputs, spellInput), ", "))
     << '\n';
  if (withSupport)
    printSupport(schema, os);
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

void graft::printNames(const Listing &entry, raw_ostream &os) {
  os << entry.name;
  if (!entry.aliases.empty())
    os << " (" << llvm::join(entry.aliases, ", ") << ')';
  os << '\n';
}

std::vector<Listing> OperatorTable::list() const {
  std::vector<Listing> listings;
  listings.reserve(entries.size());
  for (const Entry &entry : entries)
    listings.push_back({entry.name, entry.aliases, [&entry](Schema &schema) {
                          entry.create()->describe(schema);
                        }});
  return listings;
}

void graft::sortListings(std::vector<Listing> &listings) {
  llvm::sort(listings, [](const Listing &lhs, const Listing &rhs) {
    int order = lhs.name.ltrim('_').compare_insensitive(rhs.name.ltrim('_'));
    return order != 0 ? order < 0 : lhs.name < rhs.name;
  });
}
