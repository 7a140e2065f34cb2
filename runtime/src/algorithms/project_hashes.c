//===- project_hashes.c - Locality-sensitive hashing ----------------------===//

#include "fingerprint.h"
#include "graft/algorithms.h"

#include <string.h>

void graft_abi1_project_hashes(void *const *buffers) {
  const float *seeds = buffers[0];
  const int32_t *features = buffers[1];
  const double *weights = buffers[2];
  const int64_t *sizes = buffers[3];
  for (int64_t seed = 0; seed < sizes[0]; ++seed) {
    char key[sizeof *seeds + sizeof *features];
    memcpy(key, &seeds[seed], sizeof *seeds);
    double sum = 0;
    for (int64_t i = 0; i < sizes[1]; ++i) {
      memcpy(key + sizeof *seeds, &features[i], sizeof *features);
      sum += weights[i] * (double)(int64_t)graft_fingerprint(key, sizeof key);
    }
    ((uint8_t *)buffers[4])[seed] = sum > 0;
  }
}
