//===- Messages.h - Errors about the user's input -------------------------===//

#ifndef GRAFT_SUPPORT_MESSAGES_H
#define GRAFT_SUPPORT_MESSAGES_H

#include "graft/Support/LLVM.h"

#include <string>

namespace graft {

/// An error that prints as `WHERE: error: MESSAGE`. `where` is a path, perhaps
/// with a line and column.
Error inputError(const Twine &where, const Twine &message);

/// The user's text, safe to print: control characters and invalid UTF-8 are
/// escaped.
std::string printable(StringRef text);

/// The user's text, printable and in single quotes. Very long text is cut
/// short.
std::string quote(StringRef text);

/// `a`, `a or b`, `a, b or c`, with `conjunction` in place of `or`.
std::string listOf(ArrayRef<std::string> items, StringRef conjunction);

/// `; did you mean 'x'?` if one of `candidates` is close to `word`, and
/// otherwise nothing.
std::string suggest(StringRef word, ArrayRef<StringRef> candidates);

} // namespace graft

#endif // GRAFT_SUPPORT_MESSAGES_H
