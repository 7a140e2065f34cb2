//===- effects.h - What may fail, or talks to the app ---------------------===//
//
// Not for apps. Each takes the beginning of a message about its node, a text
// whose meaning is its own, and its inputs' buffers and then its outputs'.
//
// A *description* is `i64[2 + rank]`: a `graft_element`, the rank and the
// sizes.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_EFFECTS_H
#define GRAFT_EFFECTS_H

#include "graft/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef graft_status graft_effect(const graft_call *call, const char *node,
                                  const char *text, void *const *buffers);

/// In: `bool holds`. `text` is the rule.
graft_effect graft_abi1_check;

/// In: `i64 values[n]`; `i64 sizes[3]`, which are `n`, the least value, and the
/// end of the range. `text` names the values.
graft_effect graft_abi1_check_range;

/// In: `i64 count`, and then for each tensor a description and its first
/// elements as `f64`, `i64`, `u64` or `str`, of which that has the type. It
/// always fails.
graft_effect graft_abi1_assert;

/// In: a description and the tensor. `text` is the tag.
graft_effect graft_abi1_summary;

/// In: `i64 count`, and so many descriptions. Out: those tensors, and room for
/// a `graft_tensor` for each. `text` is the queue.
graft_effect graft_abi1_next_batch;

/// In: `str texts[n]`, `i64 n`. Out: `str normalized[n]`.
graft_effect graft_abi1_normalize_text;

/// In: `str sentence`; `i64 sizes[4]`, which are the least and the most words
/// of a gram, the most words to skip, and `capacity`. Out: `str
/// grams[capacity]`, `i64 count`, and `str scratch[most words]`.
graft_effect graft_abi1_skip_grams;

#ifdef __cplusplus
}
#endif

#endif // GRAFT_EFFECTS_H
