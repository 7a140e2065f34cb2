//===- Contraction.cpp - Sums of products over axes -----------------------===//
//
// Each is reduced to one batched matrix product for each pair of operands.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include "graft/Support/Messages.h"
#include "llvm/ADT/StringExtras.h"

using namespace graft;

namespace {
/// A tensor with a label on each axis. A letter is its own label, and the axes
/// under an ellipsis count back from -1.
struct Term {
  Tensor value;
  Ints labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t axisOf(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  Ints axesOf(ArrayRef<int64_t> wanted) const {
    return llvm::map_to_vector<4>(wanted,
                                  [&](int64_t label) { return axisOf(label); });
  }
  Shape sizesOf(ArrayRef<int64_t> wanted) const {
    return value.shape().pick(axesOf(wanted));
  }

  /// Sums over the axes that `isSummed` picks.
  void sumOver(function_ref<bool(int64_t label)> isSummed) {
    value = reduceAway(Reduction::Sum, value,
                       axesOf(llvm::filter_to_vector(labels, isSummed)));
    llvm::erase_if(labels, isSummed);
  }
};
} // namespace

static Ints joined(ArrayRef<int64_t> first, ArrayRef<int64_t> second,
                   ArrayRef<int64_t> third = {}) {
  return llvm::to_vector<4>(llvm::concat<const int64_t>(first, second, third));
}

/// The product of two terms, summed over the labels that are not `needed`.
static Term contract(Term lhs, Term rhs, ArrayRef<int64_t> needed) {
  auto isNeeded = [&](int64_t label) {
    return llvm::is_contained(needed, label);
  };
  // An axis of size 1 stretches, which is the same as not being there.
  for (auto [term, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)}) {
    Ints dropped = llvm::filter_to_vector<4>(term->labels, [&](int64_t label) {
      return other->has(label)
                 ? term->sizesOf(label)[0] == 1 && other->sizesOf(label)[0] != 1
                 : !isNeeded(label);
    });
    term->sumOver(
        [&](int64_t label) { return llvm::is_contained(dropped, label); });
  }

  Ints batch, depth, rows, columns;
  for (int64_t label : lhs.labels)
    (!rhs.has(label) ? rows : isNeeded(label) ? batch : depth).push_back(label);
  for (int64_t label : rhs.labels)
    if (!lhs.has(label))
      columns.push_back(label);
  Ints shared = joined(batch, depth);
  require(llvm::equal(lhs.sizesOf(shared), rhs.sizesOf(shared), assumeEqual),
          "the operands must agree along the axes that they share, but have "
          "types {0} and {1}",
          lhs.value.spec(), rhs.value.spec());

  auto asMatrices = [&](const Term &term, ArrayRef<int64_t> first,
                        ArrayRef<int64_t> second) {
    return reshape(
        transpose(term.value, term.axesOf(joined(batch, first, second))),
        term.sizesOf(batch) | Shape{term.sizesOf(first).numElements(),
                                    term.sizesOf(second).numElements()});
  };
  Tensor left = asMatrices(lhs, rows, depth);
  return {reshape(matmul(left, asMatrices(rhs, depth, columns)),
                  lhs.sizesOf(joined(batch, rows)) | rhs.sizesOf(columns)),
          joined(batch, rows, columns)};
}

static Tensor arrange(Term term, ArrayRef<int64_t> labels) {
  term.sumOver(
      [&](int64_t label) { return !llvm::is_contained(labels, label); });
  return transpose(term.value, term.axesOf(labels));
}

static void requireEqualDepth(Tensor lhs, int64_t lhsAxis, Tensor rhs,
                              int64_t rhsAxis) {
  require(assumeEqual(lhs.dim(lhsAxis), rhs.dim(rhsAxis)),
          "axis {0} of {1} and axis {2} of {3} must have one size",
          lhs.axis(lhsAxis), lhs.spec(), rhs.axis(rhsAxis), rhs.spec());
}

Tensor graft::tensorDot(Tensor lhs, Tensor rhs, ArrayRef<int64_t> lhsAxes,
                        ArrayRef<int64_t> rhsAxes) {
  require(lhsAxes.size() == rhsAxes.size(),
          "the summed axes must come in pairs, but got {0} and {1}",
          spell(lhsAxes), spell(rhsAxes));
  Term left{lhs, allAxes(lhs)},
      right{rhs, axisRange(lhs.rank(), lhs.rank() + rhs.rank())};
  Ints leftAxes = resolveAxes(lhs, lhsAxes),
       rightAxes = resolveAxes(rhs, rhsAxes);
  Ints kept = joined(otherAxes(leftAxes, lhs.rank()),
                     pick(right.labels, otherAxes(rightAxes, rhs.rank())));
  for (auto [leftAxis, rightAxis] : llvm::zip_equal(leftAxes, rightAxes)) {
    requireEqualDepth(lhs, leftAxis, rhs, rightAxis);
    right.labels[rightAxis] = leftAxis;
  }
  return contract(left, right, kept).value;
}

Tensor graft::broadcastMatmul(Tensor lhs, Tensor rhs) {
  int64_t depthAxis = rhs.rank() == 1 ? -1 : -2;
  if (lhs.rank() <= 1 || rhs.rank() <= 1)
    return tensorDot(lhs, rhs, -1, depthAxis);
  requireEqualDepth(lhs, -1, rhs, depthAxis);
  return einsum("...ik,...kj->...ij", {lhs, rhs});
}

/// `rank` is that of the tensor which `text` describes.
static Ints readLabels(StringRef text, int64_t rank) {
  auto [before, after] = text.split("...");
  require(llvm::all_of(llvm::concat<const char>(before, after), llvm::isAlpha),
          "subscripts must be letters, with at most one ellipsis, but got {0}",
          quote(text));
  int64_t hidden = rank - static_cast<int64_t>(before.size() + after.size());
  require(text.contains("...") ? hidden >= 0 : hidden == 0,
          "the subscripts {0} do not fit a tensor of rank {1}", quote(text),
          rank);
  return joined(Ints(before.begin(), before.end()), axisRange(-hidden, 0),
                Ints(after.begin(), after.end()));
}

/// A label that repeats takes a diagonal.
static Term withDistinctLabels(Term term) {
  for (auto [second, label] : llvm::enumerate(term.labels)) {
    int64_t first = term.axisOf(label);
    if (std::cmp_equal(first, second))
      continue;
    requireEqualDepth(term.value, first, term.value, second);
    Ints axes{first, static_cast<int64_t>(second)};
    return withDistinctLabels(
        {diagonal(term.value, 0, axes[0], axes[1]),
         joined(pick(term.labels, otherAxes(axes, term.value.rank())), label)});
  }
  return term;
}

/// `seen` has the label of every axis of every operand.
static Ints resultLabels(StringRef subscripts, ArrayRef<int64_t> seen) {
  int64_t hidden = -*llvm::min_element(joined(seen, 0));
  if (!subscripts.contains("->")) {
    Ints letters = llvm::filter_to_vector<4>(seen, [&](int64_t label) {
      return label >= 0 && llvm::count(seen, label) == 1;
    });
    llvm::sort(letters);
    return joined(axisRange(-hidden, 0), letters);
  }
  StringRef text = subscripts.split("->").second;
  Ints labels = readLabels(text, llvm::count_if(text, llvm::isAlpha) +
                                     (text.contains("...") ? hidden : 0));
  for (int64_t label : labels)
    require(llvm::is_contained(seen, label) && llvm::count(labels, label) == 1,
            "each subscript of the result must be an operand's, and appear "
            "once, but got {0}",
            quote(subscripts));
  return labels;
}

Tensor graft::einsum(StringRef subscripts, ArrayRef<Tensor> operands) {
  std::string text = subscripts.str();
  std::erase(text, ' ');
  SmallVector<StringRef> parts;
  StringRef(text).split("->").first.split(parts, ',');
  require(parts.size() == operands.size(),
          "the subscripts {0} are for {1} operands, but there are {2}",
          quote(subscripts), parts.size(), operands.size());
  SmallVector<Term, 2> terms;
  Ints seen;
  for (auto [part, operand] : llvm::zip_equal(parts, operands)) {
    Ints labels = readLabels(part, operand.rank());
    seen.append(labels);
    terms.push_back(withDistinctLabels({operand, labels}));
  }

  Ints result = resultLabels(text, seen);
  Term product = terms.front();
  for (size_t next = 1; next < terms.size(); ++next) {
    Ints needed = result;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed.append(later.labels);
    product = contract(product, terms[next], needed);
  }
  return arrange(product, result);
}
