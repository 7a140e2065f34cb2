//===- state.c - Entries, Numbers, state and deep recursion ---------------===//

#include "counter.h"
#include "reference.h"

#include <pthread.h>

static bool holds(counter *model, float first, float second) {
  float peeked[2], fetched[2];
  CHECK(counter_peek(model, peeked) == GRAFT_OK);
  CHECK(counter_get_parameter(model, "total", fetched, sizeof fetched) ==
        GRAFT_OK);
  return peeked[0] == first && peeked[1] == second && fetched[0] == first &&
         fetched[1] == second;
}

static void test_each_instance_has_its_own_state(counter *model) {
  counter *other = NULL;
  CHECK(counter_create(NULL, &other) == GRAFT_OK);
  float before[2];
  double amount = 0;
  // Far more steps than any recursion could take.
  CHECK(counter_run(model, 1000000, 0.5, true, before, &amount) == GRAFT_OK);
  CHECK(before[0] == 1 && before[1] == 2 && amount == 0.5);
  CHECK(holds(model, 500001, 500002) && holds(other, 1, 2));
  CHECK(counter_run(other, 3, 0.5, false, before, &amount) == GRAFT_OK &&
        holds(other, 1, 2));
  counter_destroy(other);
}

static void test_access_by_name(counter *model) {
  const float zeros[2] = {0, 0};
  CHECK(counter_set_parameter(model, "total", zeros, sizeof zeros) ==
            GRAFT_OK &&
        holds(model, 0, 0));
  CHECK(failed_with(counter_set_parameter(model, "total", zeros, 4),
                    GRAFT_INVALID_ARGUMENT, "'total' has 8 bytes, not 4"));
  CHECK(failed_with(counter_set_parameter(model, "step", zeros, sizeof zeros),
                    GRAFT_INVALID_ARGUMENT,
                    "'step' is not a parameter that the graph assigns"));
  CHECK(failed_with(counter_set_parameter(model, NULL, zeros, sizeof zeros),
                    GRAFT_INVALID_ARGUMENT, "name or data is null"));
}

static void test_depth_limit(counter *model) {
  int64_t depth = 0;
  CHECK(counter_descend(model, 9999, &depth) == GRAFT_OK && depth == 9999);
  CHECK(holds(model, 99990, 99990));
  CHECK(failed_with(counter_descend(model, 10000, &depth),
                    GRAFT_RECURSION_TOO_DEEP, "more than 10000 calls deep"));
  CHECK(holds(model, 99990, 99990));
}

static void *test_small_stack(void *model) {
  int64_t depth = 0;
  CHECK(failed_with(counter_descend(model, 9999, &depth),
                    GRAFT_RECURSION_TOO_DEEP, "filled this thread's stack"));
  CHECK(counter_descend(model, 10, &depth) == GRAFT_OK && depth == 10);
  return NULL;
}

int main(void) {
  counter *model = NULL;
  CHECK(counter_create(NULL, &model) == GRAFT_OK);
  test_each_instance_has_its_own_state(model);
  test_access_by_name(model);
  test_depth_limit(model);

  pthread_attr_t small;
  pthread_t thread;
  CHECK(pthread_attr_init(&small) == 0 &&
        pthread_attr_setstacksize(&small, (size_t)256 * 1024) == 0);
  CHECK(pthread_create(&thread, &small, test_small_stack, model) == 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&small);
  counter_destroy(model);
  return 0;
}
