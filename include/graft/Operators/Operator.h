//===- Operator.h - The table of operators --------------------------------===//
//
// An operator is a struct whose fields are its attributes, with these members:
//
//   void describe(Schema &);
//   void infer(TypeFlow &);        // Optional.
//   Tensor build(Tensor data, std::optional<Tensor> bias);
//
// `build` takes one parameter for each declared input: a `Tensor`, an optional
// one, or an `ArrayRef<Tensor>` for a list. It gives a `Tensor` or `Tensors`,
// of which those beyond the declared number of outputs are dropped.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_OPERATOR_H
#define GRAFT_OPERATORS_OPERATOR_H

#include "graft/Operators/Schema.h"
#include "graft/Operators/Tensor.h"
#include "graft/Operators/TypeFlow.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace graft {

/// An operator's struct, with its type erased.
class Operator {
public:
  virtual ~Operator() = default;
  virtual void describe(Schema &schema) = 0;
  virtual void infer(TypeFlow &flow) = 0;
  /// `slots` has the tensors of each declared input.
  virtual Tensors build(ArrayRef<ArrayRef<Tensor>> slots) = 0;
};

template <typename Definition>
class OperatorModel final : public Operator {
public:
  void describe(Schema &schema) override { definition.describe(schema); }

  void infer(TypeFlow &flow) override {
    if constexpr (requires { definition.infer(flow); })
      definition.infer(flow);
  }

  Tensors build(ArrayRef<ArrayRef<Tensor>> slots) override {
    using Traits = llvm::function_traits<decltype(&Definition::build)>;
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return Tensors{definition.build(
          argument<typename Traits::template arg_t<Index>>(slots[Index])...)};
    }(std::make_index_sequence<Traits::num_args>());
  }

private:
  template <typename Parameter>
  static Parameter argument(ArrayRef<Tensor> slot) {
    if constexpr (std::is_same_v<Parameter, std::optional<Tensor>>)
      return slot.empty() ? Parameter() : slot.front();
    else if constexpr (std::is_same_v<Parameter, Tensor>)
      return slot.front();
    else
      return slot;
  }

  Definition definition;
};

/// One framework's operators.
class OperatorTable {
public:
  struct Entry {
    StringRef name;
    SmallVector<StringRef, 2> aliases;
    std::unique_ptr<Operator> (*create)();
  };

  explicit OperatorTable(StringRef framework) : framework(framework) {}

  template <typename Definition>
  void add(StringRef name, std::initializer_list<StringRef> aliases = {}) {
    add({name, aliases, []() -> std::unique_ptr<Operator> {
           return std::make_unique<OperatorModel<Definition>>();
         }});
  }

  /// Finds an operator by its name or an alias.
  const Entry *find(StringRef name) const;
  ArrayRef<Entry> getEntries() const { return entries; }

  /// How the IR names `entry`: `mxnet.Convolution`.
  std::string qualifiedName(const Entry &entry) const {
    return (framework + "." + entry.name).str();
  }
  const Entry *findQualified(StringRef name) const;

  /// Writes the reference page, in Markdown.
  void printReference(raw_ostream &os) const;

private:
  void add(Entry entry);

  StringRef framework;
  std::vector<Entry> entries;
  llvm::StringMap<size_t> positions;
};

} // namespace graft

#endif // GRAFT_OPERATORS_OPERATOR_H
