//===- SymbolFlags.h - The flags that only an NNVM graph takes ------------===//

#ifndef GRAFT_TOOLS_GRAFT_SYMBOLFLAGS_H
#define GRAFT_TOOLS_GRAFT_SYMBOLFLAGS_H

#include "graft/Import/NNVM.h"

#include <CLI/CLI.hpp>

namespace graft {

void addSymbolFlags(CLI::App &command, NNVMOptions &options);

} // namespace graft

#endif // GRAFT_TOOLS_GRAFT_SYMBOLFLAGS_H
