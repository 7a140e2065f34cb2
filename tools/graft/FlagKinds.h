//===- FlagKinds.h - Kinds of flag that CLI11 lacks -----------------------===//

#ifndef GRAFT_TOOLS_GRAFT_FLAGKINDS_H
#define GRAFT_TOOLS_GRAFT_FLAGKINDS_H

#include "graft/Support/LLVM.h"

#include <CLI/CLI.hpp>

namespace graft {

/// Adds a flag that may be repeated, and has `read` take each of its values.
inline CLI::Option *addRepeatedFlag(CLI::App &command, const std::string &flag,
                                    const std::string &form,
                                    const std::string &help,
                                    std::function<void(StringRef)> read) {
  auto readAll = [read](const std::vector<std::string> &values) {
    llvm::for_each(values, read);
  };
  return command
      .add_option_function<std::vector<std::string>>(flag, readAll, help)
      ->allow_extra_args(false)
      ->type_name(form);
}

/// Adds a flag whose value, which `read` takes, must be one of `choices`.
inline void
addChoiceFlag(CLI::App &command, const std::string &flag,
              const std::vector<std::string> &choices, const std::string &help,
              const std::function<void(const std::string &)> &read) {
  command.add_option_function<std::string>(flag, read, help)
      ->check(CLI::IsMember(choices));
}

} // namespace graft

#endif // GRAFT_TOOLS_GRAFT_FLAGKINDS_H
