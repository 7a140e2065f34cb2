//===- OwningClass.cpp - The header's class for C++ -----------------------===//

#include "OwningClass.h"

#include "Identifiers.h"
#include "llvm/ADT/StringExtras.h"

using namespace graft;
using namespace graft::host;

static void writeMethod(const CFunction &function, StringRef name,
                        raw_ostream &os) {
  using enum CFunction::Instance;
  SmallVector<StringRef> arguments(function.instance != None, "instance");
  for (const CParameter &parameter : function.parameters)
    arguments.push_back(parameter.name);
  os << formatv(
      "  {0}graft_status {1}({2}){3} {{\n    return ::{4}({5});\n  }\n",
      function.instance == None ? "static " : "", name,
      spellParameters(function.parameters, ", "),
      function.instance == Read ? " const" : "", function.symbol,
      llvm::join(arguments, ", "));
}

// It throws nothing and includes nothing, so that any C++ app can have it.
void host::writeOwningClass(const Interface &interface,
                            ArrayRef<CFunction> functions, raw_ostream &os) {
  llvm::StringSet<> taken{interface.name, "instance"};
  std::string status = claimIdentifier("status", taken),
              get = claimIdentifier("get", taken);
  os << formatv(R"(
#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {{
namespace graft {{
namespace models {{

/* Owns an instance. It is false if there is none, and {3}() then says why. */
class {0} {{
public:
  explicit {0}(const graft_options *options = nullptr)
      : instance(nullptr), graft_created(::{1}(options, &instance)) {{}
  {0}({0} &&graft_other) noexcept : instance(nullptr), graft_created() {{
    *this = static_cast<{0} &&>(graft_other);
  }
  {0} &operator=({0} &&graft_other) noexcept {{
    ::{0} *graft_taken = graft_other.instance;
    graft_other.instance = nullptr;
    ::{2}(instance);
    instance = graft_taken;
    graft_created = graft_other.graft_created;
    return *this;
  }
  ~{0}() {{ ::{2}(instance); }

  explicit operator bool() const {{ return instance != nullptr; }
  graft_status {3}() const {{ return graft_created; }
  ::{0} *{4}() const {{ return instance; }

)",
                interface.name, interface.createSymbol(),
                interface.destroySymbol(), status, get);
  for (const CFunction &function : functions)
    writeMethod(
        function,
        claimIdentifier(
            StringRef(function.symbol).drop_front(interface.name.size() + 1),
            taken),
        os);
  os << formatv(R"(
private:
  ::{0} *instance;
  graft_status graft_created;
};

}
}
}
#endif
)",
                interface.name);
}
