//===- skip_grams.c - A sentence's n-grams, with gaps ---------------------===//
//
// A depth-first search, whose stack is the words of the present gram. A gram is
// written when the search leaves it, so after all that extend it.
//
//===----------------------------------------------------------------------===//

#include "shared.h"

#include <inttypes.h>
#include <string.h>

/// The first word from `at` on. It has size 0 if there is none.
static graft_string word_from(const char *at, const char *end) {
  while (at < end && graft_is_space(*at))
    ++at;
  const char *start = at;
  while (at < end && !graft_is_space(*at))
    ++at;
  return (graft_string){start, (size_t)(at - start)};
}

static graft_string word_after(graft_string word, const char *end) {
  return word_from(word.data + word.size, end);
}

/// Whether at most `most` words lie between two others.
static bool is_near(graft_string first, graft_string last, int64_t most) {
  for (int64_t skipped = 0; skipped <= most; ++skipped) {
    first = word_after(first, last.data);
    if (first.size == 0)
      return true;
  }
  return false;
}

static graft_status join(const graft_call *call, const graft_string *words,
                         int64_t count, graft_string *out_gram) {
  size_t size = 0;
  for (int64_t i = 0; i < count; ++i)
    size += words[i].size + 1;
  char *text = graft_reserve_text(call, size);
  if (!text)
    return GRAFT_OUT_OF_MEMORY;
  *out_gram = (graft_string){text, size - 1};
  for (int64_t i = 0; i < count; ++i) {
    memcpy(text, words[i].data, words[i].size);
    text += words[i].size;
    *text++ = ' ';
  }
  return GRAFT_OK;
}

graft_status graft_abi1_skip_grams(const graft_call *call, const char *node,
                                   const char *text, void *const *buffers) {
  (void)text;
  graft_string sentence = *(const graft_string *)buffers[0],
               *grams = buffers[2], *words = buffers[4];
  const int64_t *sizes = buffers[1];
  int64_t least = sizes[0], most = sizes[1], skips = sizes[2],
          capacity = sizes[3], *count = buffers[3];
  *count = 0;
  if (sentence.size == 0)
    return GRAFT_OK;
  const char *end = sentence.data + sentence.size;

  graft_string next = word_from(sentence.data, end);
  for (int64_t depth = 0; depth > 0 || next.size > 0;) {
    if (next.size > 0 && depth < most &&
        (depth == 0 || is_near(words[depth - 1], next, skips))) {
      words[depth++] = next;
    } else {
      if (depth >= least && *count == capacity)
        return graft_fail(GRAFT_BAD_VALUE,
                          "%s: %sthere are more than %" PRId64
                          " grams; raise the attribute 'capacity'",
                          graft_model_name(call), node, capacity);
      if (depth >= least &&
          join(call, words, depth, &grams[(*count)++]) != GRAFT_OK)
        return GRAFT_OUT_OF_MEMORY;
      next = words[--depth];
    }
    next = word_after(next, end);
  }
  return GRAFT_OK;
}
