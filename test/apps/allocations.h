//===- allocations.h - Counting allocations -------------------------------===//
//
// The linker sends the runtime's and the models' allocations here.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_TEST_APPS_ALLOCATIONS_H
#define GRAFT_TEST_APPS_ALLOCATIONS_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_int allocations;
extern bool refuse_allocations;

#endif // GRAFT_TEST_APPS_ALLOCATIONS_H
