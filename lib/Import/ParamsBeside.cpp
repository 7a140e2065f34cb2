//===- ParamsBeside.cpp - Find the weights of a symbol file ---------------===//

#include "graft/Import/NNVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace graft;
namespace path = llvm::sys::path;

/// MXNet writes `net-symbol.json` and `net-0007.params`.
static bool sharesPrefix(StringRef symbolPath, StringRef paramsPath) {
  StringRef prefix = path::stem(symbolPath), rest = path::stem(paramsPath);
  prefix.consume_back("-symbol");
  return rest.consume_front(prefix) &&
         (rest.empty() ||
          (rest.consume_front("-") && llvm::all_of(rest, llvm::isDigit)));
}

std::vector<std::string> graft::findParamsBeside(StringRef symbolPath) {
  StringRef folder = path::parent_path(symbolPath);
  std::vector<std::string> all;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator
           entry(folder.empty() ? "." : folder, error),
       end;
       !error && entry != end; entry.increment(error))
    if (path::extension(entry->path()) == ".params")
      all.push_back(path::remove_leading_dotslash(entry->path()).str());
  llvm::sort(all);
  std::vector<std::string> own;
  llvm::copy_if(all, std::back_inserter(own),
                [&](StringRef file) { return sharesPrefix(symbolPath, file); });
  return own.empty() ? all : own;
}
