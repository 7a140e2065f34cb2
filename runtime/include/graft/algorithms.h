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

#ifdef __cplusplus
}
#endif

#endif // GRAFT_ALGORITHMS_H
