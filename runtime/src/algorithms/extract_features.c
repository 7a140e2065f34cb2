//===- extract_features.c - Hashes and weights of n-grams -----------------===//

#include "fingerprint.h"
#include "graft/algorithms.h"
#include "graft/runtime.h"

#include <string.h>

static bool spells(graft_string gram, const char *text) {
  return gram.size == strlen(text) && memcmp(gram.data, text, gram.size) == 0;
}

void graft_abi1_extract_features(void *const *buffers) {
  enum { FEATURE_COUNT = 1000000 };
  int32_t *features = buffers[2];
  float *weights = buffers[3];
  for (int64_t i = 0; i < *(const int64_t *)buffers[1]; ++i) {
    graft_string gram = ((const graft_string *)buffers[0])[i];
    size_t words = 1;
    for (size_t at = 0; at < gram.size; ++at)
      words += gram.data[at] == ' ';
    bool is_only_marks =
        spells(gram, "<S>") || spells(gram, "<E>") || spells(gram, "<S> <E>");
    features[i] = is_only_marks
                      ? 0
                      : (int32_t)(graft_fingerprint(gram.data, gram.size) %
                                  FEATURE_COUNT);
    weights[i] = is_only_marks ? 0 : (float)words;
  }
}
