//===- Identifiers.cpp - Names that C and C++ leave free ------------------===//

#include "Identifiers.h"

#include "graft/Target/Host/Interface.h"
#include "llvm/ADT/StringExtras.h"

using namespace graft;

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
      StringRef(name + "_").starts_with_insensitive("graft_"))
    name = "x" + name;
  if (isTakenPrefix(name))
    return "x" + name + "_";
  return isReservedWord(name) ? name + "_" : name;
}

std::string host::claimIdentifier(StringRef text, llvm::StringSet<> &taken) {
  // Capitals are lowered because a name like I or NAN may be a macro in the
  // app.
  std::string stem = makeIdentifier(text.lower()), name = stem;
  for (int copy = 2; !taken.insert(name).second; ++copy)
    name = StringRef(stem).rtrim('_').str() + "_" + std::to_string(copy);
  return name;
}
