//===- algorithms.h - Sequential algorithms that models call --------------===//
//
// Not for apps. Each takes its inputs' buffers and then its outputs', and has
// an object of its own, so that a program links only those that it uses.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_ALGORITHMS_H
#define GRAFT_ALGORITHMS_H

#ifdef __cplusplus
extern "C" {
#endif

/// In: `bool mask[n]`, `i64 n`. Out: `i64 positions[n]`, of which the first
/// `count` are those of the true elements; `i64 count`.
void graft_abi1_true_positions(void *const *buffers);

/// In: `keys[n]`, `i64 n`, and a `bool`: whether the keys are `f64` instead of
/// `i64`. Out: `i64 firsts[n]`, of which the first `count` say where each
/// distinct key first appears; `i64 numbers[n]`, which of those each key is;
/// `i64 count`; `i64 scratch[2 * n]`. No NaN equals another.
void graft_abi1_distinct(void *const *buffers);

/// In: `keys[rows, n]`; `i64 sizes[3]`, which are `rows`, `n` and `k`; two
/// `bool`s: whether the keys are `f64` instead of `i64`, and whether the
/// greatest come first. Out: `i64 order[rows, k]`, the positions of the first
/// `k`. Equal keys keep their order, and NaN comes last.
void graft_abi1_rank(void *const *buffers);

/// The same by other means, which are faster unless `k` is small. Out: also
/// `i64 scratch[4 * n]`.
void graft_abi1_sort(void *const *buffers);

/// Non-maximum suppression. In: `f64 corners[rows, n, 4]`, best first;
/// `i64 classes[rows, n]`; `i64 counts[rows]`, how many boxes take part;
/// `i64 sizes[3]`, which are `rows`, `n` and `most`; `f64 limit`; `i64 enough`,
/// after how many to stop. Out: `i64 kept[rows, most]`, the positions of the
/// boxes that no kept one of their class overlaps by more than the limit, and
/// then -1.
void graft_abi1_suppress(void *const *buffers);

/// Greedy bipartite matching. In: `i64 pairs[batch, n * m]`, row-major
/// positions in a matrix, best first; `i64 counts[batch]`, how many take part;
/// `i64 sizes[4]`, which are `batch`, `n`, `m` and the most matches. Out:
/// `i64 columns[batch, n]` and `i64 rows[batch, m]`, each one's partner or -1.
void graft_abi1_match(void *const *buffers);

/// In: `u8 packed[]`, which is `i64 offsets[n + 1]` from its own start, and
/// then the text. Out: `str strings[n]`, which point into it.
void graft_abi1_unpack_strings(void *const *buffers);

/// In: `str grams[n]`, `i64 n`. Out: `i32 features[n]` and `f32 weights[n]`, as
/// `CustomExtractFeatures` defines them.
void graft_abi1_extract_features(void *const *buffers);

/// In: `f32 seeds[m]`, `i32 features[n]`, `f64 weights[n]`, and `i64 sizes[2]`,
/// which are `m` and `n`. Out: `bool signs[m]`, whether the weighted sum of the
/// fingerprints of the seed with each feature is positive.
void graft_abi1_project_hashes(void *const *buffers);

#ifdef __cplusplus
}
#endif

#endif // GRAFT_ALGORITHMS_H
