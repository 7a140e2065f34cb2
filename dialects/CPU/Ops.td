//===- Ops.td - Products in the form that tuned CPU kernels take ----------===//

#ifndef GRAFT_DIALECTS_CPU_OPS_TD
#define GRAFT_DIALECTS_CPU_OPS_TD

include "Prim/Base.td"
include "Prim/Fusible.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CPU_Dialect : Dialect {
  let name = "cpu";
  let cppNamespace = "::graft::cpu";
  let summary = "Products in the form that tuned CPU kernels take";
  let description = [{
    Each op refines a primitive for operands that are laid out to suit the
    kernel. Ordinary primitives produce that layout, so for weights it folds
    away at compile time, and for other operands it fuses into their producers.

    A packed matrix is `[batch, panels, depth, width]`: the columns of each
    `[depth, columns]` matrix in panels of `width`, the last filled with zeros.
  }];
  let dependentDialects = ["::graft::prim::PrimDialect"];
}

def CPU_Tensor : ConfinedType<Prim_Tensor, [TensorOf<[F32, F64]>.predicate], "tensor of f32 or f64", "::mlir::RankedTensorType">;

class CPU_Op<string mnemonic> : Op<CPU_Dialect, mnemonic, [
    Pure, SameOperandsAndResultElementType, Fusible<"Anchor", "Buffer">]> {
  let results = (outs CPU_Tensor:$result);
  let hasVerifier = 1;
  string typeSuffix = " attr-dict `:` functional-type(operands, results)";
}

def CPU_PackedMatMulOp : CPU_Op<"packed_matmul"> {
  let summary = "Multiplies matrices by packed matrices";
  let description = [{
    Constraints:
    - (C1) `lhs` is `[batch, rows, depth]` and the result `[batch, rows, columns]`.
    - (C2) `rhs` packs `batch` matrices of `[depth, columns]`.

    ```mlir
    %c = cpu.packed_matmul %a, %b
        : (tensor<1x6x8xf32>, tensor<1x2x8x16xf32>) -> tensor<1x6x20xf32>
    ```
  }];
  let arguments = (ins CPU_Tensor:$lhs, CPU_Tensor:$rhs);
  let assemblyFormat = "operands" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getRhs())[2]; } }];
}

def CPU_PackedConvOp : CPU_Op<"packed_conv"> {
  let summary = "A `prim.conv` without padding, by a packed filter";
  let description = [{
    Constraints:
    - (C1) The result has the shape that `prim.conv` would give.
    - (C2) `filter` packs one matrix for each group. Its rows run over the
      window and then the group's channels, and its columns are features.

    ```mlir
    %y = cpu.packed_conv %x, %w window [3] strides [1] dilations [1]
        : (tensor<1x9x4xf32>, tensor<1x1x12x16xf32>) -> tensor<1x7x16xf32>
    ```
  }];
  let arguments = (ins CPU_Tensor:$input, CPU_Tensor:$filter,
    DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations);
  let assemblyFormat = "operands `window` $window `strides` $strides `dilations` $dilations" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getFilter())[2]; } }];
}

def CPU_StridedMatMulOp : CPU_Op<"strided_matmul"> {
  let summary = "Multiplies a strided view of a tensor by packed matrices";
  let description = [{
    `sizes` and `strides` describe a view of the elements of `lhs`, which may
    overlap itself. Its first `batch_rank` axes number the matrices, the next
    `row_rank` their rows, and the rest their depth.

    Constraints:
    - (C1) The view has an axis for the depth, and lies within `lhs`.
    - (C2) The result is `[batch, rows, columns]`, and `rhs` packs `batch`
      matrices of `[depth, columns]`.

    ```mlir
    // Three overlapping rows of seven.
    %c = cpu.strided_matmul %a, %b sizes [3, 7] strides [1, 1] batch_rank 0 row_rank 1
        : (tensor<9xf32>, tensor<1x1x7x16xf32>) -> tensor<1x3x16xf32>
    ```
  }];
  let arguments = (ins CPU_Tensor:$lhs, CPU_Tensor:$rhs, Prim_DimsAttr:$sizes, Prim_DimsAttr:$strides,
                       I32Attr:$batch_rank, I32Attr:$row_rank);
  let assemblyFormat = "operands `sizes` $sizes `strides` $strides `batch_rank` $batch_rank `row_rank` $row_rank" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getRhs())[2]; } }];
}

#endif // GRAFT_DIALECTS_CPU_OPS_TD
