//===- OwningClass.h - The header's class for C++ -------------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H
#define GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H

#include "graft/Target/Host/Interface.h"

namespace graft::host {

/// `{"int64_t ", "shape", "[4]"}` is `int64_t shape[4]`.
struct CParameter {
  std::string type;
  std::string name;
  std::string extent = {};
};

/// Their declarations, with `separator` between them.
std::string declare(ArrayRef<CParameter> parameters, StringRef separator);

/// A function of the header that returns a status.
struct CFunction {
  enum class Instance : uint8_t { None, Read, Changed };

  std::string symbol;
  /// What it does with the instance that it takes first.
  Instance instance;
  /// The others.
  std::vector<CParameter> parameters;
};

/// Writes a class that owns an instance, with a method for each of `functions`.
void writeOwningClass(const Interface &interface, ArrayRef<CFunction> functions,
                      raw_ostream &os);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H
