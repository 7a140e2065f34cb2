//===- Header.cpp - Write a model's C header ------------------------------===//
//
// The user's names can be any text. They reach the header only as identifiers
// made from them, and as escaped text in comments.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Interface.h"

#include "Identifiers.h"
#include "OwningClass.h"
#include "llvm/ADT/StringExtras.h"

using namespace graft;
using namespace graft::host;

/// `text` in quotes, such that it can neither end a block comment, begin one,
/// nor continue a line.
static std::string commentText(StringRef text) {
  std::string result = "\"";
  for (char c : text)
    result += llvm::isPrint(c) && !StringRef("*\\?\"").contains(c)
                  ? std::string(1, c)
                  : "\\x" + llvm::toHex(StringRef(&c, 1));
  return result + '"';
}

static CParameter shapeParameter(const std::string &name,
                                 const Argument &argument) {
  return {"int64_t ", name, formatv("[{0}]", argument.spec.shape.rank())};
}

namespace {
/// Writes the declarations for one entry.
class EntryWriter {
public:
  EntryWriter(const Interface &interface, const Entry &entry, raw_ostream &os);

  /// These two add what they declare to `functions`.
  void writeCall(std::vector<CFunction> &functions) const;
  void writeQueries(std::vector<CFunction> &functions) const;
  void writeNeeds() const;

private:
  struct Names {
    std::string own;
    /// Of the parameter for an output's shape.
    std::string shape;
    /// And for its request.
    std::string request;
  };

  std::string claim(StringRef text) { return claimIdentifier(text, taken); }

  void writeTable() const;
  std::vector<CParameter> dimensionParameters() const;

  const Interface &interface;
  const Entry &entry;
  raw_ostream &os;
  llvm::StringSet<> taken;
  std::vector<std::string> dimensions;
  std::vector<Names> arguments;
  std::string bytes;
};
} // namespace

EntryWriter::EntryWriter(const Interface &interface, const Entry &entry,
                         raw_ostream &os)
    : interface(interface), entry(entry), os(os),
      taken{"instance", interface.name} {
  for (const Dimension &dimension : entry.dimensions)
    dimensions.push_back(claim(dimension.name));
  for (const Argument &argument : entry.arguments())
    arguments.push_back({claim(argument.name), "", ""});
  for (Names &names : llvm::drop_begin(arguments, entry.inputs.size())) {
    names.shape = claim(names.own + "_shape");
    if (entry.role != Entry::Role::Plain)
      names.request = claim(names.own + "_request");
  }
  bytes = claim("bytes");
}

std::vector<CParameter> EntryWriter::dimensionParameters() const {
  std::vector<CParameter> parameters;
  parameters.reserve(dimensions.size());
  for (const std::string &name : dimensions)
    parameters.push_back({"int64_t ", name});
  return parameters;
}

void EntryWriter::writeTable() const {
  size_t width = 0;
  for (const std::string &name : dimensions)
    width = std::max(width, name.size());
  for (const Names &names : arguments)
    width = std::max(width, names.own.size());

  for (auto [name, dimension] : llvm::zip_equal(dimensions, entry.dimensions)) {
    os << "     " << llvm::left_justify(name, width) << "  in   a dimension";
    if (dimension.most != Dimension().most)
      os << ", from " << dimension.least << " to " << dimension.most;
    os << '\n';
  }
  for (auto [index, argument, names] :
       llvm::enumerate(entry.arguments(), arguments)) {
    os << "     " << llvm::left_justify(names.own, width)
       << (index < entry.inputs.size() ? "  in   " : "  out  ");
    if (argument.isNumber)
      os << "a Number";
    else if (argument.dependsOnData())
      os << "room for " << TensorSpec{argument.spec.element, argument.capacity}
         << "; " << names.shape << " receives the true shape";
    else
      os << argument.spec;
    if (names.own != argument.name)
      os << "  " << commentText(argument.name);
    os << '\n';
  }
}

void EntryWriter::writeCall(std::vector<CFunction> &functions) const {
  os << "/* Runs " << (entry.name == "main" ? "the model" : entry.name)
     << ". Each tensor is dense, row-major and owned by the caller. It\n"
        "   needs only its element's alignment. ";
  os << (entry.role == Entry::Role::Plain
             ? "No output may overlap another tensor.\n"
             : "Each result's request says what to do with it.\n");
  if (entry.role == Entry::Role::Backward)
    os << "   It belongs to the last call of forward, whose dimensions and "
          "values it takes.\n";
  os << '\n';
  writeTable();
  std::vector<CParameter> parameters = dimensionParameters();
  for (auto [index, argument, names] :
       llvm::enumerate(entry.arguments(), arguments)) {
    bool isInput = index < entry.inputs.size(),
         byValue = isInput && argument.isNumber;
    if (!names.request.empty())
      parameters.push_back({"graft_request ", names.request});
    parameters.push_back(
        {formatv("{0}{1} {2}", isInput && !byValue ? "const " : "",
                 traits(argument.spec.element).cName, byValue ? "" : "*"),
         names.own});
    if (argument.dependsOnData())
      parameters.push_back(shapeParameter(names.shape, argument));
  }
  functions.push_back({entry.symbol, CFunction::Instance::Changed, parameters});
  parameters.insert(parameters.begin(), {interface.name + " *", "instance"});
  os << formatv("*/\ngraft_status {0}(\n    {1});\n", entry.symbol,
                spellParameters(parameters, ",\n    "));
}

void EntryWriter::writeNeeds() const {
  if (entry.role != Entry::Role::Forward)
    return;
  os << "\n/* Which of those backward takes again. The caller may free the "
        "others. */\n";
  for (auto [names, isNeeded] : llvm::zip(arguments, entry.needs))
    os << formatv("#define {0}_BACKWARD_NEEDS_{1} {2}\n",
                  StringRef(interface.name).upper(),
                  StringRef(names.own).upper(), int(isNeeded));
}

void EntryWriter::writeQueries(std::vector<CFunction> &functions) const {
  if (dimensions.empty())
    return;
  std::vector<CParameter> parameters = dimensionParameters();
  for (auto [output, names] : llvm::zip_equal(
           entry.outputs, llvm::drop_begin(arguments, entry.inputs.size())))
    if (!output.spec.shape.empty())
      parameters.push_back(shapeParameter(names.shape, output));
  std::vector<CParameter> forWorkspace = dimensionParameters();
  forWorkspace.push_back({"size_t *", bytes});
  functions.push_back(
      {entry.shapesSymbol(), CFunction::Instance::None, parameters});
  functions.push_back(
      {entry.workspaceSymbol(), CFunction::Instance::None, forWorkspace});
  os << formatv(R"(
/* The shapes of its outputs' buffers, and the workspace that it needs, at these
   dimensions. Any pointer may be null. Both check the dimensions as it does. */
graft_status {0}(
    {1});
graft_status {2}(
    {3});
)",
                entry.shapesSymbol(), spellParameters(parameters, ",\n    "),
                entry.workspaceSymbol(),
                spellParameters(forWorkspace, ",\n    "));
}

static void writeAccessors(const Interface &interface,
                           std::vector<CFunction> &functions, raw_ostream &os) {
  using enum CFunction::Instance;
  CParameter name{"const char *", "name"}, size{"size_t ", "size"},
      path{"const char *", "path"};
  functions.insert(
      functions.end(),
      {{interface.getterSymbol(), Read, {name, {"void *", "data"}, size}},
       {interface.setterSymbol(),
        Changed,
        {name, {"const void *", "data"}, size}},
       {interface.saveSymbol(), Read, {path}},
       {interface.loadSymbol(), Changed, {path}},
       {interface.loadSomeSymbol(),
        Changed,
        {path, {"const char *const *", "names"}, {"size_t ", "count"}}}});
  os << "\n/* Copy one of the instance's own parameters out or in. Each takes "
        "its name,\n   its elements, and their size in bytes.\n\n";
  for (const auto &[name, parameter] : interface.state.parameters)
    os << formatv("     {0}  {1}, {2} bytes\n", commentText(name),
                  parameter.spec, parameter.spec.bytes());
  os << formatv(
      "*/\ngraft_status {1}(const {0} *instance, const char *, void *, "
      "size_t);\n"
      "graft_status {2}({0} *instance, const char *, const void *, size_t);\n",
      interface.name, interface.getterSymbol(), interface.setterSymbol());
  os << formatv(R"(
/* Write all of them to the .safetensors file at a path, which is replaced only
   once the new one is complete; read all back; or read those of a given array
   and count of names. After a failure, the instance is as it was. */
graft_status {1}(const {0} *instance, const char *);
graft_status {2}({0} *instance, const char *);
graft_status {3}({0} *instance, const char *, const char *const *, size_t);
)",
                interface.name, interface.saveSymbol(), interface.loadSymbol(),
                interface.loadSomeSymbol());
}

void host::writeHeader(const Interface &interface, raw_ostream &os,
                       StringRef prelude) {
  StringRef name = interface.name;
  os << formatv(
      R"(/* The interface of the model {0}. Generated by graft; do not edit. */

#ifndef GRAFT_MODEL_{0}_H
#define GRAFT_MODEL_{0}_H

{6}

#ifdef __cplusplus
extern "C" {{
#endif

/* The room for intermediate results, and all that an instance needs. The latter
   is the least size of graft_options.memory.{5} */
#define {1}_WORKSPACE_BYTES {2}
#define {1}_MEMORY_BYTES {3}

/* An instance serves one call at a time. Any number may exist, on any threads. */
typedef struct {0} {0};

/* Null options are the defaults. On failure, *instance is null. */
graft_status {4}(const graft_options *options, {0} **instance);

)",
      name, name.upper(), interface.workspaceBytes,
      interface.workspaceBytes + interface.bytesBesideWorkspace(),
      interface.createSymbol(),
      interface.workspaceGrows()
          ? " A call with an unbounded\n   dimension may need a larger "
            "workspace, which the instance then keeps."
          : "",
      !prelude.empty()                    ? prelude
      : interface.customFunctions.empty() ? "#include <graft/runtime.h>"
                                          : "#include <graft/custom.h>");
  if (!interface.weightsFile.empty())
    os << "/* That maps the weights from " << commentText(interface.weightsFile)
       << ",\n   beside the program or at graft_options.weights_path. */\n\n";
  if (!interface.customFunctions.empty())
    os << "/* The app defines these. */\ngraft_custom_function "
       << llvm::join(interface.customFunctions, ", ") << ";\n\n";
  std::vector<CFunction> functions;
  llvm::interleave(
      interface.entries, os,
      [&](const Entry &entry) {
        EntryWriter writer(interface, entry, os);
        writer.writeCall(functions);
        writer.writeNeeds();
        writer.writeQueries(functions);
      },
      "\n");
  if (!interface.state.parameters.empty())
    writeAccessors(interface, functions, os);
  os << formatv(R"(
/* Does nothing with a null instance. */
void {1}({0} *instance);

/* Its entries and their types, and a call on DLPack tensors: see graft/generic.h. */
const struct graft_description *{2}(void);

#ifdef __cplusplus
}
#endif
)",
                name, interface.destroySymbol(), interface.descriptionSymbol());
  writeOwningClass(interface, functions, os);
  os << "\n#endif\n";
}
