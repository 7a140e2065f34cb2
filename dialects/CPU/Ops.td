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
    In a product of `f32` it may hold `f16`.
  }];
  let dependentDialects = ["::graft::prim::PrimDialect"];
}

def CPU_Tensor : ConfinedType<Prim_Tensor, [TensorOf<[F32, F64]>.predicate], "tensor of f32 or f64", "::mlir::RankedTensorType">;

def CPU_Packed : ConfinedType<Prim_Tensor, [TensorOf<[F16, F32, F64]>.predicate], "tensor of f16, f32 or f64", "::mlir::RankedTensorType">;

class CPU_Op<string mnemonic, string input> : Op<CPU_Dialect, mnemonic, [
    Pure, AllElementTypesMatch<[input, "result"]>, Fusible<"Anchor", "Buffer">]> {
  let results = (outs CPU_Tensor:$result);
  let hasVerifier = 1;
  string typeSuffix = " attr-dict `:` functional-type(operands, results)";
}

def CPU_PackedMatMulOp : CPU_Op<"packed_matmul", "lhs"> {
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
  let arguments = (ins CPU_Tensor:$lhs, CPU_Packed:$rhs);
  let assemblyFormat = "operands" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getRhs())[2]; } }];
}

def CPU_PackedConvOp : CPU_Op<"packed_conv", "input"> {
  let summary = "A `prim.conv` by a packed filter";
  let description = [{
    Constraints:
    - (C1) The result has the shape that `prim.conv` would give.
    - (C2) `filter` packs one matrix for each group. Its rows run over the
      window and then the group's channels, and its columns are features.

    ```mlir
    %y = cpu.packed_conv %x, %w window [3] strides [1] dilations [1] low [0] high [0]
        : (tensor<1x9x4xf32>, tensor<1x1x12x16xf32>) -> tensor<1x7x16xf32>
    ```
  }];
  let arguments = (ins CPU_Tensor:$input, CPU_Packed:$filter,
    DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
    Prim_DimsAttr:$low, Prim_DimsAttr:$high);
  let assemblyFormat = "operands `window` $window `strides` $strides `dilations` $dilations `low` $low `high` $high" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getFilter())[2]; } }];
}

def CPU_StridedMatMulOp : CPU_Op<"strided_matmul", "lhs"> {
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
  let arguments = (ins CPU_Tensor:$lhs, CPU_Packed:$rhs, Prim_DimsAttr:$sizes, Prim_DimsAttr:$strides,
                       I32Attr:$batch_rank, I32Attr:$row_rank);
  let assemblyFormat = "operands `sizes` $sizes `strides` $strides `batch_rank` $batch_rank `row_rank` $row_rank" # typeSuffix;
  let extraClassDeclaration = [{ Dim getTermCount() { return prim::shapeOf(getRhs())[2]; } }];
}

//===----------------------------------------------------------------------===//
// Winograd's transforms
//===----------------------------------------------------------------------===//

def CPU_MatrixAttr : ElementsAttrBase<
    CPred<"::graft::cpu::isMatrix($_self)">, "a matrix of f64 that is not empty"> {
  let storageType = "::mlir::DenseFPElementsAttr";
  let returnType = "::mlir::DenseFPElementsAttr";
  let convertFromStorage = "$_self";
}

class CPU_TileOp<string mnemonic> : CPU_Op<mnemonic, "input"> {
  dag matrices = (ins CPU_Tensor:$input, CPU_MatrixAttr:$vertical, CPU_MatrixAttr:$horizontal);
  string matrixFormat = "$input `vertical` $vertical `horizontal` $horizontal";
  let extraClassDeclaration = [{
    Dim getTermCount() { return getVertical().getType().getDimSize(1) + getHorizontal().getType().getDimSize(1); }
  }];
}

def CPU_SplitTilesOp : CPU_TileOp<"split_tiles"> {
  let summary = "Cuts images into patches, and transforms each";
  let description = [{
    A patch `p` of one channel becomes `vertical * p * transpose(horizontal)`.
    Patches lie `steps` apart, from `low` before the image on, and see zeros
    outside it. `repeated` only keeps the op from being merged with its equal.

    Constraints:
    - (C1) The input is `[batch, height, width, channels]`, and the result
      `[batch, down, across, points, channels]`, with a point for each element
      of a transformed patch. `channels` is fixed.
    - (C2) `steps` and `low` have two entries, and steps are positive.

    ```mlir
    %v = cpu.split_tiles %x vertical dense<1.0> : tensor<1x1xf64> horizontal dense<[[1.0, 1.0], [1.0, -1.0]]> : tensor<2x2xf64>
        steps [1, 2] low [0, 0] : (tensor<1x4x6x8xf32>) -> tensor<1x4x3x2x8xf32>
    ```
  }];
  let arguments = !con(matrices, (ins DenseI64ArrayAttr:$steps, Prim_DimsAttr:$low, UnitAttr:$repeated));
  let assemblyFormat = matrixFormat # " `steps` $steps `low` $low" # typeSuffix;
}

def CPU_JoinTilesOp : CPU_TileOp<"join_tiles"> {
  let summary = "Transforms patches, and lays them side by side";
  let description = [{
    A patch `p` of one channel becomes `vertical * p * transpose(horizontal)`.
    What reaches beyond the result is dropped.

    Constraints:
    - (C1) The result is `[batch, height, width, channels]`, and the input
      `[batch, down, across, points, channels]`, with a point for each element
      of a patch. `channels` is fixed.
    - (C2) There are just enough patches to cover the result.

    ```mlir
    %y = cpu.join_tiles %m vertical dense<1.0> : tensor<1x1xf64> horizontal dense<[[1.0, 1.0], [1.0, -1.0]]> : tensor<2x2xf64>
        : (tensor<1x4x3x2x8xf32>) -> tensor<1x4x5x8xf32>
    ```
  }];
  let arguments = matrices;
  let assemblyFormat = matrixFormat # typeSuffix;
}

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

def CPU_ScratchOp : Op<CPU_Dialect, "scratch", [Pure]> {
  let summary = "Makes its kernel a chain, and stands for its scratch memory";
  let description = [{
    A chain calls other kernels, its stages, and returns the last one's result
    and this. That stage works on `images` runs of `height` equal lines. A task
    takes `step` of those lines through all stages, and keeps what passes between
    them in one row of the scratch memory: its slot. At most `slots` tasks run at
    once, and there may be fewer rows only if there are fewer tasks.

    Constraints:
    - (C1) The result is a matrix, and `step` and `slots` are positive.

    ```mlir
    %scratch = cpu.scratch images 12 height 128 step 32 slots 32 : tensor<32x8192xf32>
    ```
  }];
  let arguments = (ins Prim_DimAttr:$images, Prim_DimAttr:$height, ConfinedAttr<I64Attr, [IntPositive]>:$step,
                       ConfinedAttr<I64Attr, [IntPositive]>:$slots);
  let results = (outs CPU_Tensor:$result);
  let assemblyFormat = "`images` custom<Size>($images) `height` custom<Size>($height) `step` $step `slots` $slots attr-dict `:` type($result)";
  let hasVerifier = 1;
}

#endif // GRAFT_DIALECTS_CPU_OPS_TD
