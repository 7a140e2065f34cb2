//===- Inspection.cpp - What `graft inspect` prints -----------------------===//

#include "Inspection.h"

#include "graft/Support/Messages.h"
#include "llvm/Support/JSON.h"

using namespace graft;

static std::pair<int64_t, int64_t>
countElementsAndBytes(ArrayRef<NamedSpec> parameters) {
  int64_t elements = 0, bytes = 0;
  for (const NamedSpec &parameter : parameters) {
    elements += parameter.spec.shape.numElements().value();
    bytes += parameter.spec.bytes();
  }
  return {elements, bytes};
}

/// Each column is as wide as its widest cell.
static void printTable(ArrayRef<std::vector<std::string>> rows,
                       raw_ostream &os) {
  std::vector<size_t> widths;
  for (const std::vector<std::string> &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [cell, width] : llvm::zip(row, widths))
      width = std::max(width, cell.size());
  }
  for (const std::vector<std::string> &row : rows) {
    std::string line;
    for (auto [cell, width] : llvm::zip(row, widths))
      line += "  " + cell + std::string(width - cell.size(), ' ');
    os << StringRef(line).rtrim() << '\n';
  }
}

void graft::printInspection(const Inspection &found, raw_ostream &os) {
  for (const FunctionFacts &function : found.functions) {
    std::vector<std::vector<std::string>> rows{
        {"name", "operator", "type", "FLOPs", "device"}};
    for (const NodeFacts &node : function.nodes)
      rows.push_back(
          {printable(node.name), printable(node.op),
           llvm::join(node.types, " | "),
           node.operations == 0 ? "" : formatv("{0}", node.operations).str(),
           node.device});
    os << "Nodes of " << printable(function.name) << ":\n";
    printTable(rows, os);
    os << '\n';
  }
  for (const Inspection::Entry &entry : found.entries) {
    std::vector<std::vector<std::string>> rows;
    for (auto [role, tensors] : {std::pair("input", &entry.inputs),
                                 std::pair("output", &entry.outputs)})
      for (const NamedSpec &tensor : *tensors)
        rows.push_back(
            {role, printable(tensor.name), formatv("{0}", tensor.spec)});
    rows.push_back({"FLOPs", "", formatv("{0}", entry.operations)});
    for (const auto &[device, bytes] : entry.workspaces)
      rows.push_back({"workspace", device, formatv("{0} bytes", bytes)});
    os << "Entry " << printable(entry.name) << ":\n";
    printTable(rows, os);
    os << '\n';
  }
  auto [elements, bytes] = countElementsAndBytes(found.parameters);
  os << formatv("Parameters: {0} tensors, {1} elements, {2} bytes\n",
                found.parameters.size(), elements, bytes);
}

/// A number, or an expression over named dimensions.
static llvm::json::Value toJson(Dim size) {
  return size.isFixed() ? llvm::json::Value(size.value())
                        : formatv("{0}", size).str();
}

static llvm::json::Array toJson(ArrayRef<NamedSpec> tensors) {
  llvm::json::Array array;
  for (const NamedSpec &tensor : tensors)
    array.push_back(
        llvm::json::Object{{"name", llvm::json::fixUTF8(tensor.name)},
                           {"type", formatv("{0}", tensor.spec).str()}});
  return array;
}

void graft::printInspectionAsJson(const Inspection &found, raw_ostream &os) {
  llvm::json::Array nodes, entries;
  for (const FunctionFacts &function : found.functions)
    for (const NodeFacts &node : function.nodes)
      nodes.push_back(llvm::json::Object{
          {"function", function.name},
          {"name", node.name},
          {"op", node.op.empty() ? llvm::json::Value(nullptr) : node.op},
          {"types", node.types},
          {"flops", toJson(node.operations)},
          {"device",
           node.device.empty() ? llvm::json::Value(nullptr) : node.device}});
  for (const Inspection::Entry &entry : found.entries) {
    llvm::json::Object workspaces;
    for (const auto &[device, bytes] : entry.workspaces)
      workspaces[device] = toJson(bytes);
    entries.push_back(
        llvm::json::Object{{"name", entry.name},
                           {"inputs", toJson(entry.inputs)},
                           {"outputs", toJson(entry.outputs)},
                           {"flops", toJson(entry.operations)},
                           {"workspace_bytes", std::move(workspaces)}});
  }
  auto [elements, bytes] = countElementsAndBytes(found.parameters);
  os << formatv("{0:2}\n", llvm::json::Value(llvm::json::Object{
                               {"entries", std::move(entries)},
                               {"nodes", std::move(nodes)},
                               {"parameters", toJson(found.parameters)},
                               {"parameter_elements", elements},
                               {"parameter_bytes", bytes}}));
}
