//===- ControlFlow.cpp - MXNet's loops and branches -----------------------===//
//
// A subgraph's variables go by position. Attributes list, for each, which of
// the node's inputs it is, or the other way round.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

/// The entries of `values` that the attribute `name` lists.
template <typename T>
static SmallVector<T, 4> select(ArrayRef<T> values, const Ints &positions,
                                StringRef name) {
  return llvm::map_to_vector<4>(positions, [&](int64_t position) {
    require(position < std::ssize(values),
            "'{0}' must hold positions below {1}, but got {2}", name,
            values.size(), spell(positions));
    return values[position];
  });
}

namespace {
struct WithSubgraphs {
  int64_t outputs = 0;

  void describeSubgraphs(Schema &schema, size_t count) {
    schema.attr("num_outputs", outputs, "The number of outputs")
        .required()
        .atLeast(1);
    schema.ignore({"num_args"});
    schema.subgraphs(count);
    schema.inputs("data");
    schema.outputs(outputs);
  }

  Tensors callBody(size_t index, ArrayRef<Tensor> inputs) const {
    Tensors heads = callSubgraph(index, inputs);
    require(std::ssize(heads) == outputs,
            "'num_outputs' is {0}, but subgraph {1} has {2} heads", outputs,
            index, heads.size());
    return heads;
  }

  static Tensor callCondition(ArrayRef<Tensor> data, const Ints &positions) {
    Tensor head =
        callSubgraph(0, select(data, positions, "cond_input_locs")).front();
    require(assumeEqual(head.shape().numElements(), 1),
            "a condition must have one element, but has type {0}", head.spec());
    return cast(reshape(head, {}), ElementType::Bool);
  }
};

struct Loop : WithSubgraphs {
  int64_t stepOutputs = 0;

  void describeLoop(Schema &schema, size_t subgraphs) {
    describeSubgraphs(schema, subgraphs);
    schema
        .attr("num_out_data", stepOutputs,
              "How many outputs, at the front, are stacked over the steps; the "
              "rest are the last state")
        .required()
        .atLeast(0);
  }

  void checkState(size_t size) const {
    require(std::cmp_equal(size, outputs - stepOutputs),
            "the state has {0} parts, but {1} outputs are left for it", size,
            outputs - stepOutputs);
  }

  ScanResult divide(ArrayRef<Tensor> heads) const {
    return {Tensors(heads.drop_front(stepOutputs)),
            Tensors(heads.take_front(stepOutputs))};
  }
};

struct ForEach : Loop {
  Ints sequencePlaces, statePlaces, otherPlaces;

  void describe(Schema &schema) {
    schema.summary("Runs a subgraph for each step along axis 0 of some "
                   "sequences. The inputs are those, the first state, "
                   "and whatever else the subgraph reads.");
    describeLoop(schema, 1);
    schema
        .attr("in_data_locs", sequencePlaces, "Which variable each sequence is")
        .required()
        .atLeast(0);
    schema
        .attr("in_state_locs", statePlaces,
              "Which variable each part of the state is")
        .required()
        .atLeast(0);
    schema
        .attr("remain_locs", otherPlaces, "Which variable each other input is")
        .required()
        .atLeast(0);
  }

  /// For each input, which variable it is.
  Ints placesOf(size_t count) const {
    auto places = llvm::to_vector<4>(
        llvm::concat<const int64_t>(sequencePlaces, statePlaces, otherPlaces));
    require(!sequencePlaces.empty() &&
                std::ranges::is_permutation(places, axisRange(0, count)),
            "there must be a sequence, and one variable for each of the {0} "
            "inputs, but got {1}",
            count, spell(places));
    return places;
  }

  // A cell's first state learns its batch size from the body.
  void infer(TypeFlow &flow) const {
    ArrayRef<Port> inputs = flow.inputs();
    if (llvm::all_of(inputs, [](const Port &input) {
          return input.spec().complete().has_value();
        }))
      return;
    Ints places = placesOf(inputs.size());
    SmallVector<PartialSpec> variables(inputs.size());
    for (auto [input, place] : llvm::zip_equal(inputs, places))
      variables[place] = input.spec();
    for (int64_t place : sequencePlaces)
      if (std::optional<PartialShape> &shape = variables[place].shape)
        shape = shape->size() > 1 ? PartialShape(llvm::drop_begin(*shape))
                                  : PartialShape{1};
    flow.inferSubgraph(0, variables);
    for (size_t index = sequencePlaces.size(); index < inputs.size(); ++index)
      inputs[index].expect(variables[places[index]]);
  }

  Tensors build(ArrayRef<Tensor> data) const {
    Ints places = placesOf(data.size());
    checkState(statePlaces.size());
    auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> steps) {
      Tensors inputs = llvm::map_to_vector<4>(steps, atLeastVector);
      llvm::append_range(inputs, state);
      llvm::append_range(inputs, data.take_back(otherPlaces.size()));
      return divide(
          callBody(0, select<Tensor>(inputs, inverse(places), "remain_locs")));
    };
    ScanResult result =
        scan(data.slice(sequencePlaces.size(), statePlaces.size()),
             data.take_front(sequencePlaces.size()), /*reverse=*/false, step);
    result.outputs.append(result.state);
    return result.outputs;
  }
};

struct WhileLoop : Loop {
  int64_t limit = 0;
  Ints conditionInputs, bodyInputs, stateVariables;

  void describe(Schema &schema) {
    schema.summary("Runs its second subgraph for as long as the first gives a "
                   "number other than 0. Steps that do not "
                   "run give zeros.");
    describeLoop(schema, 2);
    schema.attr("max_iterations", limit, "The most steps")
        .required()
        .atLeast(1);
    schema
        .attr("cond_input_locs", conditionInputs,
              "Which input each variable of the condition is")
        .required()
        .atLeast(0);
    schema
        .attr("func_input_locs", bodyInputs,
              "Which input each variable of the body is")
        .required()
        .atLeast(0);
    schema
        .attr("func_var_locs", stateVariables,
              "Which variable of the body each part of the state is")
        .required()
        .atLeast(0);
  }

  /// One step, if `state` allows it. The state ends with whether the last one
  /// ran.
  ScanResult tryStep(ArrayRef<Tensor> data, const Ints &stateInputs,
                     ArrayRef<Tensor> state, Tensor isAllowed) const {
    Tensors inputs(data), heads;
    for (auto [input, part] : llvm::zip(stateInputs, state))
      inputs[input] = part;
    Tensor runs = isAllowed & callCondition(inputs, conditionInputs);
    ScanResult next = divide(branch(
        runs,
        [&] {
          return heads = callBody(
                     1, select<Tensor>(inputs, bodyInputs, "func_input_locs"));
        },
        [&] {
          Tensors same =
              llvm::map_to_vector<4>(divide(heads).outputs, [](Tensor head) {
                return full(head.spec(), 0);
              });
          llvm::append_range(same, state.take_front(stateInputs.size()));
          return same;
        }));
    next.state.push_back(runs);
    return next;
  }

  Tensors build(ArrayRef<Tensor> data) const {
    checkState(stateVariables.size());
    Ints stateInputs =
        select<int64_t>(bodyInputs, stateVariables, "func_var_locs");
    Tensors state = select(data, stateInputs, "func_input_locs");
    if (stepOutputs == 0) {
      // With nothing to stack, the loop can end early.
      state.push_back(integer(limit));
      state = repeatWhile(state, [&](ArrayRef<Tensor> now) {
        Tensors next = tryStep(data, stateInputs, now, now.back() > 0).state;
        next.insert(next.end() - 1, now.back() - 1);
        return next;
      });
      return state;
    }
    state.push_back(scalar(1, ElementType::Bool));
    ScanResult result =
        scan(state, iota(limit), /*reverse=*/false,
             [&](ArrayRef<Tensor> now, ArrayRef<Tensor>) {
               return tryStep(data, stateInputs, now, now.back());
             });
    result.outputs.append(result.state);
    return result.outputs;
  }
};

struct Conditional : WithSubgraphs {
  Ints conditionInputs, thenInputs, elseInputs;

  void describe(Schema &schema) {
    schema.summary("Runs its second subgraph if the first gives a number other "
                   "than 0, and else its third.");
    describeSubgraphs(schema, 3);
    schema
        .attr("cond_input_locs", conditionInputs,
              "Which input each variable of the first is")
        .required()
        .atLeast(0);
    schema.attr("then_input_locs", thenInputs, "Likewise for the second")
        .required()
        .atLeast(0);
    schema.attr("else_input_locs", elseInputs, "Likewise for the third")
        .required()
        .atLeast(0);
  }

  Tensors build(ArrayRef<Tensor> data) const {
    return branch(
        callCondition(data, conditionInputs),
        [&] {
          return callBody(1, select(data, thenInputs, "then_input_locs"));
        },
        [&] {
          return callBody(2, select(data, elseInputs, "else_input_locs"));
        });
  }
};
} // namespace

void mxnet::populateControlFlowOps(OperatorTable &table) {
  table.add<ForEach>("_foreach");
  table.add<WhileLoop>("_while_loop");
  table.add<Conditional>("_cond");
}
