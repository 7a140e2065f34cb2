//===- Recurrent.cpp - MindSpore's recurrent layers -----------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
struct Lstm {
  int64_t inputSize = 0;
  int64_t size = 0;
  int64_t layers = 0;
  bool hasBias = false;
  bool isBidirectional = false;
  double droppedShare = 0;

  void describe(Schema &schema) {
    constexpr int mostLayers = 1000;
    schema.summary(
        "Long short-term memory over `x[time, batch, features]`. `w` has all "
        "input matrices, by layer and then direction; then all recurrent ones; "
        "then one bias for each. Gates are input, forget, cell and output. "
        "Gives the outputs, the last `h` and `c`, and two placeholders.");
    schema.attr("input_size", inputSize, "The features of `x`")
        .required()
        .atLeast(1);
    schema.attr("hidden_size", size, "The size of the state")
        .required()
        .atLeast(1);
    schema.attr("num_layers", layers, "The number of layers")
        .required()
        .atLeast(1)
        .atMost(mostLayers);
    schema.attr("has_bias", hasBias, "Whether `w` has biases").required();
    schema
        .attr("bidirectional", isBidirectional,
              "Whether each layer also runs backwards")
        .required();
    schema
        .attr("dropout", droppedShare,
              "The share of outputs that is dropped between layers")
        .required()
        .atLeast(0)
        .atMost(1);
    schema.floats("x").rank(3);
    declareInputs(schema, "floats h, floats c, floats w");
  }

  Datum build(Tensor x, Tensor h, Tensor c, Tensor w) const {
    int64_t directions = isBidirectional ? 2 : 1, count = layers * directions;
    Dim gates = Dim(size) * 4,
        inputEnd = gates * directions *
                   (inputSize + Dim(layers - 1) * directions * size);
    Dim nextInput = 0, nextHidden = inputEnd,
        nextBias = inputEnd + gates * size * count,
        total = nextBias + gates * (hasBias ? count : 0);
    require(assumeEqual(w.shape().numElements(), total),
            "'w' must have {0} elements, but has type {1}", total, w.spec());
    auto take = [&](Dim &next, const Shape &shape) {
      return reshape(slice(reshape(w, {total}), 0,
                           std::exchange(next, next + shape.numElements()),
                           shape.numElements()),
                     shape);
    };
    x = withShape(x, x.shape().dropBack() | Shape{inputSize}, "x");
    h = withShape(h, {count, x.dim(1), size}, "h");
    c = withShape(c, h.shape(), "c");

    Tensor noBias = full({x.element(), {gates}}, 0);
    Tensors lastHidden, lastCells;
    for (int64_t layer = 0; layer < layers; ++layer) {
      if (layer > 0 && droppedShare > 0)
        x = dropOut(x, drawMask(x.shape(), 1 - droppedShare), 1 - droppedShare);
      Tensors outputs;
      for (int64_t direction = 0; direction < directions; ++direction) {
        int64_t index = layer * directions + direction;
        ScanResult done =
            recur({Cell::Lstm, take(nextInput, {gates, x.dim(2)}),
                   take(nextHidden, {gates, size}),
                   hasBias ? take(nextBias, {gates}) : noBias, noBias,
                   direction == 1},
                  x, {sliceAt(h, 0, index), sliceAt(c, 0, index)});
        outputs.push_back(done.outputs[0]);
        lastHidden.push_back(done.state[0]);
        lastCells.push_back(done.state[1]);
      }
      x = concat(outputs, 2);
    }
    Tensor placeholder = full({x.element(), {1, 1}}, 0);
    return tupleOf({x, stack(lastHidden, 0), stack(lastCells, 0), placeholder,
                    placeholder});
  }
};

struct Gru {
  bool isBidirectional = false;

  void describe(Schema &schema) {
    schema.summary(
        "ONNX's gated recurrent unit over `x[time, batch, features]`. The "
        "other inputs begin with an axis of directions. Gates are update, "
        "reset and new, and `bias` has those for `w` and then those for `u`. "
        "Gives `[time, directions, batch, size]` and the last `h`.");
    schema.attr("bidirectional", isBidirectional,
                "Whether it also runs backwards");
    for (StringRef name : {"x", "w", "u"})
      schema.floats(name).rank(3);
    declareInputs(schema, "floats bias, floats h");
  }

  Datum build(Tensor x, Tensor w, Tensor u, Tensor bias, Tensor h) const {
    int64_t directions = isBidirectional ? 2 : 1;
    Dim size = u.dim(2);
    w = withShape(w, {directions, 3 * size, w.dim(2)}, "w");
    x = withShape(x, x.shape().dropBack() | Shape{w.dim(2)}, "x");
    u = withShape(u, {directions, 3 * size, size}, "u");
    bias = withShape(bias, {directions, 6 * size}, "bias");
    h = withShape(h, {directions, x.dim(1), size}, "h");
    Tensors outputs, last;
    for (int64_t direction = 0; direction < directions; ++direction) {
      Tensors biases = splitEvenly(sliceAt(bias, 0, direction), 0, 2);
      ScanResult done = recur({Cell::OnnxGru, sliceAt(w, 0, direction),
                               sliceAt(u, 0, direction), biases[0], biases[1],
                               direction == 1},
                              x, sliceAt(h, 0, direction));
      outputs.push_back(done.outputs[0]);
      last.push_back(done.state[0]);
    }
    return tupleOf({stack(outputs, 1), stack(last, 0)});
  }
};
} // namespace

void mindspore::populateRecurrentOps(OperatorTable &table) {
  table.add<Gru>("GRU");
  table.add<Lstm>("LSTM");
}
