//===- Values.h - Building and converting typed values --------------------===//

#ifndef GRAFT_LIB_SPECIALIZE_VALUES_H
#define GRAFT_LIB_SPECIALIZE_VALUES_H

#include "Graft/Ops.h"
#include "graft/Support/Messages.h"
#include "mlir/IR/Builders.h"

namespace graft {

inline bool isTyped(mlir::ValueRange values) {
  return llvm::none_of(values.getTypes(), llvm::IsaPred<AnyType>);
}

/// The attribute in a `!graft.const`, if it is an `Attr`.
template <typename Attr>
Attr constantOf(mlir::Type type) {
  auto constant = mlir::dyn_cast<ConstType>(type);
  return constant ? mlir::dyn_cast<Attr>(constant.getValue()) : Attr();
}

mlir::ValueRange unpack(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

/// The result is typed if all parts are.
mlir::Value pack(mlir::ImplicitLocOpBuilder &builder, PackKind kind,
                 mlir::ValueRange parts);

mlir::Value constantTensor(mlir::ImplicitLocOpBuilder &builder,
                           mlir::TypedAttr scalar);

/// A Number's or a parameter's tensor, or the tensor itself. A parameter is
/// read here.
mlir::Value asTensor(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

/// `value` with `change` applied to each tensor or parameter in it. Other items
/// stay, or with `onlyTensors` are left out.
mlir::Value mapTensors(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                       bool onlyTensors,
                       function_ref<mlir::Value(mlir::Value)> change);
/// The tensors and parameters in `value`, in order.
SmallVector<mlir::Value> tensorsIn(mlir::ImplicitLocOpBuilder &builder,
                                   mlir::Value value);
SmallVector<mlir::Value> readAll(mlir::ImplicitLocOpBuilder &builder,
                                 mlir::ValueRange tensors);

/// Whether a value of the type `seed` can be the gradient of `output`. What
/// stands beside a Number is never read.
bool fitsAsGradient(mlir::Type seed, mlir::Type output);

/// `type` with `change` applied to everything in it that is no tuple or list.
mlir::Type mapItems(mlir::Type type,
                    function_ref<mlir::Type(mlir::Type)> change);

/// The type that can hold either at run time, or null if there is none.
/// Parameters become tensors, constants that differ become Numbers, and
/// callables that differ become a choice.
mlir::Type join(mlir::Type lhs, mlir::Type rhs);

/// If two types differ only in the values of constant Numbers: the type in
/// which those are run-time Numbers. Else null.
mlir::Type generalize(mlir::Type lhs, mlir::Type rhs);

/// `value` as a value of `type`, which `join` or `generalize` made from its
/// own, or which holds floats of another width.
mlir::Value convert(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                    mlir::Type type);

/// `type` with `precision` in place of each tensor's floats. A null `precision`
/// changes nothing.
mlir::Type withPrecision(mlir::Type type, mlir::Type precision);

} // namespace graft

#endif // GRAFT_LIB_SPECIALIZE_VALUES_H
