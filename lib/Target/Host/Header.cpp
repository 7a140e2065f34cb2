//===- Header.cpp - Write a model's C header ------------------------------===//
//
// The user's names can be any text. They reach the header only as identifiers
// made from them, and as escaped text in comments.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Interface.h"

#include "graft/abi.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace graft;
using namespace graft::host;

/// The keywords of C and C++, and the lower-case macros of compilers and the
/// standard headers.
static bool isReservedWord(StringRef word) {
  static const llvm::StringSet<> words(
      llvm::from_range,
      llvm::split(
          StringRef(
              "alignas alignof and and_eq asm assert auto bitand bitor bool "
              "break case catch char class co_await co_return co_yield compl "
              "complex concept const const_cast consteval constexpr constinit "
              "continue decltype default delete do double dynamic_cast else "
              "enum errno explicit export extern false float for friend goto "
              "graft i386 if imaginary inline int linux long main mutable "
              "namespace "
              "new noexcept noreturn not not_eq nullptr offsetof operator or "
              "or_eq private protected public register reinterpret_cast "
              "requires restrict return short signed sizeof static "
              "static_assert static_cast std stderr stdin stdout struct switch "
              "template "
              "this thread_local throw true try typedef typeid typename typeof "
              "typeof_unqual union unix unsigned using virtual void "
              "volatile while xor xor_eq NULL EOF math_errhandling st_atime "
              "st_ctime st_mtime"),
          ' '));
  return words.contains(word) || word.ends_with("_t") ||
         word.starts_with_insensitive("graft_");
}

static bool isIdentifierCharacter(char c) {
  return llvm::isAlnum(c) || c == '_';
}

/// Whether a model of this name would clash with the header's parameters or, by
/// `NAME_create`, with the C library.
static bool isTakenPrefix(StringRef name) {
  return name.starts_with("pthread_") || name.ends_with("_MAX") ||
         name.ends_with("_MIN") ||
         llvm::is_contained({"instance", "options", "cnd", "epoll", "memfd",
                             "mtx", "pthread", "sem", "thrd", "timer",
                             "timerfd", "tss"},
                            name);
}

bool host::isUsableName(StringRef name) {
  return !name.empty() && llvm::isAlpha(name.front()) &&
         llvm::all_of(name, isIdentifierCharacter) && !isReservedWord(name) &&
         !isTakenPrefix(name);
}

std::string host::makeIdentifier(StringRef text) {
  std::string name;
  for (char c : text)
    if (llvm::isAlnum(c) || !name.ends_with('_'))
      name += llvm::isAlnum(c) ? c : '_';
  name = StringRef(name).trim('_').str();
  if (name.empty() || llvm::isDigit(name.front()) ||
      StringRef(name).starts_with_insensitive("graft_"))
    name = "x" + name;
  if (isTakenPrefix(name))
    return "x" + name + "_";
  return isReservedWord(name) ? name + "_" : name;
}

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

/// A distinct parameter name for each argument.
static std::vector<std::string> parameterNames(const Interface &interface,
                                               const Entry &entry) {
  llvm::StringSet<> taken{"instance", interface.name};
  std::vector<std::string> names;
  for (const Argument &argument : entry.arguments()) {
    // Capitals are lowered because a name like I or NAN may be a macro in the
    // app.
    std::string stem = makeIdentifier(StringRef(argument.name).lower()),
                name = stem;
    for (int copy = 2; !taken.insert(name).second; ++copy)
      name = StringRef(stem).rtrim('_').str() + "_" + std::to_string(copy);
    names.push_back(name);
  }
  return names;
}

static void writeEntry(const Interface &interface, const Entry &entry,
                       raw_ostream &os) {
  std::vector<std::string> names = parameterNames(interface, entry);
  size_t width = 0;
  for (const std::string &name : names)
    width = std::max(width, name.size());

  os << "/* Runs " << (entry.name == "main" ? "the model" : entry.name)
     << ". Each tensor is dense, row-major and owned by the "
        "caller. It\n"
        "   needs only its element's alignment. No output may overlap another "
        "tensor.\n\n";
  std::string parameters;
  for (auto [index, argument] : llvm::enumerate(entry.arguments())) {
    bool isInput = index < entry.inputs.size();
    os << "     " << llvm::left_justify(names[index], width)
       << (isInput ? "  in   " : "  out  ");
    argument.isNumber ? os << "a Number" : os << argument.spec;
    if (names[index] != argument.name)
      os << "  " << commentText(argument.name);
    os << '\n';
    bool byValue = isInput && argument.isNumber;
    parameters += formatv(
        ",\n    {0}{1} {2}{3}", isInput && !byValue ? "const " : "",
        traits(argument.spec.element).cName, byValue ? "" : "*", names[index]);
  }
  os << formatv("*/\ngraft_status {0}(\n    {1} *instance{2});\n", entry.symbol,
                interface.name, parameters);
}

static void writeAccessors(const Interface &interface, raw_ostream &os) {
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

void host::writeHeader(const Interface &interface, raw_ostream &os) {
  StringRef name = interface.name;
  os << formatv(
      R"(/* The interface of the model {0}. Generated by graft; do not edit. */

#ifndef GRAFT_MODEL_{0}_H
#define GRAFT_MODEL_{0}_H

#include <graft/runtime.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* The room for intermediate results, and all that an instance needs. The latter
   is the least size of graft_options.memory. */
#define {1}_WORKSPACE_BYTES {2}
#define {1}_MEMORY_BYTES {3}

/* An instance serves one call at a time. Any number may exist, on any threads. */
typedef struct {0} {0};

/* Null options are the defaults. On failure, *instance is null. */
graft_status {4}(const graft_options *options, {0} **instance);

)",
      name, name.upper(), interface.workspaceBytes,
      interface.workspaceBytes + interface.state.bytes +
          GRAFT_ABI1_INSTANCE_BYTES,
      interface.createSymbol());
  llvm::interleave(
      interface.entries, os,
      [&](const Entry &entry) { writeEntry(interface, entry, os); }, "\n");
  if (!interface.state.parameters.empty())
    writeAccessors(interface, os);
  os << formatv(R"(
/* Does nothing with a null instance. */
void {1}({0} *instance);

#ifdef __cplusplus
}
#endif

#endif
)",
                name, interface.destroySymbol());
}
