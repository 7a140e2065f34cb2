//===- Recurrent.cpp - Plain, LSTM and GRU layers -------------------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

int64_t graft::gateCount(Cell cell) {
  if (cell == Cell::Lstm)
    return 4;
  return cell == Cell::Gru || cell == Cell::OnnxGru ? 3 : 1;
}

/// The next state, given this step's input after its own weights and bias.
static Tensors advance(const RecurrentLayer &layer, Tensor fromInput,
                       ArrayRef<Tensor> state) {
  Dim size = floorDiv(fromInput.dim(-1), gateCount(layer.cell));
  auto gate = [&](Tensor gates, int64_t index) {
    return slice(gates, -1, index * size, size);
  };
  if (layer.cell == Cell::OnnxGru) {
    Tensor fromHidden =
        linear(state[0], slice(layer.hiddenWeight, 0, 0, 2 * size));
    Tensor update = sigmoid(gate(fromInput, 0) + gate(fromHidden, 0));
    Tensor reset = sigmoid(gate(fromInput, 1) + gate(fromHidden, 1));
    Tensor fromReset =
        linear(reset * state[0], slice(layer.hiddenWeight, 0, 2 * size, size));
    Tensor candidate = tanh(gate(fromInput, 2) + fromReset);
    return {(1 - update) * candidate + update * state[0]};
  }
  Tensor fromHidden = linear(state[0], layer.hiddenWeight);

  if (layer.cell == Cell::Gru) {
    // The reset gate scales the hidden bias too, so that cannot join the
    // input's.
    fromHidden = fromHidden + layer.hiddenBias;
    Tensor reset = sigmoid(gate(fromInput, 0) + gate(fromHidden, 0));
    Tensor update = sigmoid(gate(fromInput, 1) + gate(fromHidden, 1));
    Tensor candidate = tanh(gate(fromInput, 2) + reset * gate(fromHidden, 2));
    return {(1 - update) * candidate + update * state[0]};
  }

  Tensor gates = fromHidden + fromInput;
  if (layer.cell != Cell::Lstm)
    return {layer.cell == Cell::Relu ? relu(gates) : tanh(gates)};

  Tensor kept = sigmoid(gate(gates, 1)) * state[1];
  Tensor admitted = sigmoid(gate(gates, 0));
  Tensor cell = kept + admitted * tanh(gate(gates, 2));
  if (layer.limitCell)
    cell = layer.limitCell(cell);
  Tensor shown = sigmoid(gate(gates, 3));
  Tensor hidden = shown * tanh(cell);
  return {layer.projection ? linear(hidden, *layer.projection) : hidden, cell};
}

ScanResult graft::recur(const RecurrentLayer &layer, Tensor x,
                        ArrayRef<Tensor> state) {
  // The inputs' share of every step is one large product, outside the loop.
  Tensor bias = layer.cell == Cell::Gru ? layer.inputBias
                                        : layer.inputBias + layer.hiddenBias;
  Tensors sequences{linear(x, layer.inputWeight) + bias};
  if (layer.lengths) {
    Tensor lengths =
        reshape(cast(*layer.lengths, ElementType::I64), {x.dim(1), 1});
    sequences.push_back(reshape(iota(x.dim(0)), {x.dim(0), 1, 1}) < lengths);
  }

  return scan(
      state, sequences, layer.reverse,
      [&](ArrayRef<Tensor> before, ArrayRef<Tensor> steps) -> ScanResult {
        Tensors after = advance(layer, steps[0], before);
        if (!layer.lengths)
          return {after, {after[0]}};
        Tensor output = where(steps[1], after[0], 0);
        for (auto [next, previous] : llvm::zip_equal(after, before))
          next = where(steps[1], next, previous);
        return {after, {output}};
      });
}
