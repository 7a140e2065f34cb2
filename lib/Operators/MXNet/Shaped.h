//===- Shaped.h - Operators whose attributes give their type --------------===//

#ifndef GRAFT_LIB_OPERATORS_MXNET_SHAPED_H
#define GRAFT_LIB_OPERATORS_MXNET_SHAPED_H

#include "Families.h"

namespace graft::mxnet {

struct Shaped {
  Ints sizes;
  std::optional<ElementType> element = ElementType::F32;
  ElementType defaultElement = ElementType::F32;
  bool hasNumpyShapes = false;
  /// Set before `build`.
  TensorSpec inferred;

  void describeResult(Schema &schema) {
    schema
        .attr("shape", sizes,
              "The sizes. One of 0, or of -1 in NumPy mode, is inferred from "
              "what reads the output")
        .atLeast(-1);
    element = defaultElement;
    schema.attr("dtype", element, "The element type");
    schema.ignore({"ctx"});
    hasNumpyShapes = schema.has(numpyShapesHint);
  }

  void infer(TypeFlow &flow) {
    flow.output().expect({element.value_or(defaultElement),
                          partialShapeOf(sizes, hasNumpyShapes)});
    if (std::optional<TensorSpec> spec = flow.output().spec().complete())
      inferred = *spec;
    else
      flow.postpone();
  }
};

} // namespace graft::mxnet

#endif // GRAFT_LIB_OPERATORS_MXNET_SHAPED_H
