//===- Arithmetic.cpp - MXNet's functions of two elements -----------------===//
//
// Each function is an operator in up to seven forms: on two tensors of one
// shape, with broadcasting, with a number on either side, and again for NumPy
// mode.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Function {
  /// In terms of `lhs` and `rhs`.
  StringRef formula;
  Tensor (*apply)(Tensor, Tensor);
};

/// What a comparison gives, and how operands of two types meet.
enum class Rules : uint8_t {
  /// Everything has one element type.
  Classic,
  /// Types are promoted, and comparisons give bool.
  Numpy,
  /// Likewise, but integers become f32.
  NumpyFloats
};

struct Binary {
  Function function;
  bool broadcasts;
  Rules rules = Rules::Classic;

  void describe(Schema &schema) const {
    schema.summary(function.formula + (broadcasts
                                           ? ", with broadcasting."
                                           : ", for two tensors of one type."));
    schema.input({"lhs", "rhs"});
  }

  void infer(TypeFlow &flow) const {
    if (!broadcasts)
      KeepsType::infer(flow);
    else if (rules == Rules::Classic)
      flow.oneElementType();
  }

  /// A float beats any integer, and otherwise the wider type wins.
  ElementType commonType(ElementType lhs, ElementType rhs) const {
    auto precedence = [](ElementType type) {
      return std::tuple(isFloat(type), traits(type).bytes,
                        type != ElementType::Bool);
    };
    ElementType winner = precedence(lhs) < precedence(rhs) ? rhs : lhs;
    if (rules == Rules::NumpyFloats && !isFloat(winner))
      return ElementType::F32;
    bool mixesSigns =
        lhs != rhs && precedence(lhs) == precedence(rhs) && !isFloat(lhs);
    return mixesSigns ? ElementType::I32 : winner;
  }

  Tensor build(Tensor a, Tensor b) const {
    ElementType element = commonType(a.element(), b.element());
    Tensor result = function.apply(cast(a, element), cast(b, element));
    return rules == Rules::Classic ? cast(result, element) : result;
  }
};

struct WithNumber {
  Function function;
  /// Whether the number is `lhs`.
  bool isReversed;
  Rules rules = Rules::Classic;
  double number = 1;
  bool isInteger = true;

  void describe(Schema &schema) {
    schema.summary(function.formula + ", where `" +
                   (isReversed ? "lhs" : "rhs") + "` is a number.");
    schema.attr("scalar", number,
                "The number, which is first converted to the tensor's type");
    schema.attr("is_int", isInteger,
                "Whether it was written as an integer; if not, integer data "
                "becomes float64");
    schema.input(isReversed ? "rhs" : "lhs");
  }

  static void infer(TypeFlow &flow) {
    TypeFlow::sameShape({flow.inputs().front(), flow.output()});
  }

  ElementType typeFor(ElementType data) const {
    if (isFloat(data))
      return data;
    if (rules == Rules::NumpyFloats)
      return ElementType::F32;
    if (!isInteger)
      return ElementType::F64;
    return data == ElementType::Bool ? ElementType::I64 : data;
  }

  Tensor build(Tensor data) const {
    ElementType element = typeFor(data.element());
    // By way of i64, so that the number wraps into a narrow integer as it does
    // in MXNet.
    Tensor other = isFloat(element)
                       ? scalar(number, element)
                       : cast(scalar(number, ElementType::I64), element);
    data = cast(data, element);
    Tensor result =
        isReversed ? function.apply(other, data) : function.apply(data, other);
    return rules == Rules::Classic ? cast(result, element) : result;
  }
};

struct AddAll : Variadic, KeepsType {
  void describe(Schema &schema) {
    schema.summary("Adds tensors of one type.");
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    Tensor sum = data.front();
    for (Tensor term : data.drop_front())
      sum = sum + term;
    return sum;
  }
};

/// A function's name in each form, with any aliases after a space. Empty where
/// MXNet has no such form.
struct Names {
  StringRef same = "", broadcast = "", scalar = "", reversed = "";
  StringRef numpy = "", numpyScalar = "", numpyReversed = "";
};
} // namespace

/// Integers go through f64 and are truncated.
template <Tensor (*Function)(Tensor, Tensor)>
static Tensor onFloats(Tensor a, Tensor b) {
  ElementType element = isFloat(a.element()) ? a.element() : ElementType::F64;
  return cast(Function(cast(a, element), cast(b, element)), a.element());
}

static Tensor angle(Tensor a, Tensor b) { return atan2(a, b); }

static Tensor modulo(Tensor a, Tensor b) {
  return where(b, flooredRemainder(a, b), 0);
}

static void addForms(OperatorTable &table, Function function,
                     const Names &names, Rules numpy = Rules::Numpy) {
  auto add = [&](StringRef spellings, auto definition) {
    SmallVector<StringRef> each;
    spellings.split(each, ' ');
    if (!spellings.empty())
      table.add(each.front(), ArrayRef(each).drop_front(), definition);
  };
  add(names.same, Binary{function, /*broadcasts=*/false});
  add(names.broadcast, Binary{function, /*broadcasts=*/true});
  add(names.scalar, WithNumber{function, /*isReversed=*/false});
  add(names.reversed, WithNumber{function, /*isReversed=*/true});
  add(names.numpy, Binary{function, /*broadcasts=*/true, numpy});
  add(names.numpyScalar, WithNumber{function, /*isReversed=*/false, numpy});
  add(names.numpyReversed, WithNumber{function, /*isReversed=*/true, numpy});
}

static void populateNumericFunctions(OperatorTable &table) {
  addForms(table, {"`lhs + rhs`", [](Tensor a, Tensor b) { return a + b; }},
           {.same = "elemwise_add _add _plus _Plus _grad_add",
            .broadcast = "broadcast_add broadcast_plus",
            .scalar = "_plus_scalar _PlusScalar _npi_add_scalar",
            .numpy = "_npi_add"});
  addForms(table, {"`lhs - rhs`", [](Tensor a, Tensor b) { return a - b; }},
           {.same = "elemwise_sub _sub _minus _Minus",
            .broadcast = "broadcast_sub broadcast_minus",
            .scalar = "_minus_scalar _MinusScalar _npi_subtract_scalar",
            .reversed = "_rminus_scalar _RMinusScalar _npi_rsubtract_scalar",
            .numpy = "_npi_subtract"});
  addForms(table, {"`lhs * rhs`", [](Tensor a, Tensor b) { return a * b; }},
           {.same = "elemwise_mul _mul _Mul",
            .broadcast = "broadcast_mul",
            .scalar = "_mul_scalar _MulScalar _npi_multiply_scalar",
            .numpy = "_npi_multiply"});
  addForms(table, {"`lhs / rhs`", [](Tensor a, Tensor b) { return a / b; }},
           {"elemwise_div _div _Div", "broadcast_div", "_div_scalar _DivScalar",
            "_rdiv_scalar _RDivScalar", "_npi_true_divide",
            "_npi_true_divide_scalar", "_npi_rtrue_divide_scalar"},
           Rules::NumpyFloats);
  addForms(table, {"`lhs` modulo `rhs`, with the sign of `rhs`", modulo},
           {"_mod _Mod", "broadcast_mod",
            "_mod_scalar _ModScalar _npi_mod_scalar",
            "_rmod_scalar _RModScalar _npi_rmod_scalar", "_npi_mod"});
  addForms(table, {"`lhs` to the power `rhs`", onFloats<power>},
           {"_power _Power", "broadcast_power",
            "_power_scalar _PowerScalar _npi_power_scalar",
            "_rpower_scalar _RPowerScalar _npi_rpower_scalar", "_npi_power"});
  addForms(table,
           {"The larger of `lhs` and `rhs`",
            [](Tensor a, Tensor b) { return maximum(a, b); }},
           {"_maximum _Maximum", "broadcast_maximum _npi_maximum",
            "_maximum_scalar _MaximumScalar _npi_maximum_scalar"});
  addForms(table,
           {"The smaller of `lhs` and `rhs`",
            [](Tensor a, Tensor b) { return minimum(a, b); }},
           {"_minimum _Minimum", "broadcast_minimum _npi_minimum",
            "_minimum_scalar _MinimumScalar _npi_minimum_scalar"});
  addForms(table, {"`sqrt(lhs^2 + rhs^2)`", hypot},
           {"_hypot _Hypot", "broadcast_hypot _npi_hypot",
            "_hypot_scalar _HypotScalar _npi_hypot_scalar"});
  addForms(table, {"The angle of the point `(rhs, lhs)`", onFloats<angle>},
           {.numpy = "_npi_arctan2",
            .numpyScalar = "_npi_arctan2_scalar",
            .numpyReversed = "_npi_rarctan2_scalar"});
}

static void populateRelations(OperatorTable &table) {
  addForms(table,
           {"`lhs == rhs`", [](Tensor a, Tensor b) { return equal(a, b); }},
           {"_equal _Equal", "broadcast_equal", "_equal_scalar _EqualScalar",
            "", "_npi_equal", "_npi_equal_scalar"});
  addForms(table,
           {"`lhs != rhs`", [](Tensor a, Tensor b) { return notEqual(a, b); }},
           {"_not_equal _Not_Equal", "broadcast_not_equal",
            "_not_equal_scalar _NotEqualScalar", "", "_npi_not_equal",
            "_npi_not_equal_scalar"});
  addForms(table, {"`lhs > rhs`", [](Tensor a, Tensor b) { return a > b; }},
           {"_greater _Greater", "broadcast_greater",
            "_greater_scalar _GreaterScalar", "", "_npi_greater",
            "_npi_greater_scalar"});
  addForms(table, {"`lhs >= rhs`", [](Tensor a, Tensor b) { return a >= b; }},
           {"_greater_equal _Greater_Equal", "broadcast_greater_equal",
            "_greater_equal_scalar _GreaterEqualScalar", "",
            "_npi_greater_equal", "_npi_greater_equal_scalar"});
  addForms(table, {"`lhs < rhs`", [](Tensor a, Tensor b) { return a < b; }},
           {"_lesser _Lesser", "broadcast_lesser",
            "_lesser_scalar _LesserScalar", "", "_npi_less",
            "_npi_less_scalar"});
  addForms(table, {"`lhs <= rhs`", [](Tensor a, Tensor b) { return a <= b; }},
           {"_lesser_equal _Lesser_Equal", "broadcast_lesser_equal",
            "_lesser_equal_scalar _LesserEqualScalar", "", "_npi_less_equal",
            "_npi_less_equal_scalar"});
  addForms(table, {"`lhs and rhs`", [](Tensor a, Tensor b) { return a & b; }},
           {"_logical_and _Logical_And", "broadcast_logical_and",
            "_logical_and_scalar _LogicalAndScalar"});
  addForms(table, {"`lhs or rhs`", [](Tensor a, Tensor b) { return a | b; }},
           {"_logical_or _Logical_Or", "broadcast_logical_or",
            "_logical_or_scalar _LogicalOrScalar"});
  addForms(
      table,
      {"`lhs xor rhs`", [](Tensor a, Tensor b) { return notEqual(!a, !b); }},
      {"_logical_xor _Logical_Xor", "broadcast_logical_xor",
       "_logical_xor_scalar _LogicalXorScalar"});
}

void mxnet::populateArithmeticOps(OperatorTable &table) {
  populateNumericFunctions(table);
  populateRelations(table);
  table.add<AddAll>("add_n", {"ElementWiseSum"});
}
