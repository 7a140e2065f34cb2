//===- sizes.c - Sizes that depend on named dimensions --------------------===//

#include "sizes.h"

#include "error.h"
#include "instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/// What a step gives if it overflows. It stays so in later steps, and fails
/// every condition.
static const int64_t overflowed = INT64_MIN;

static int64_t floor_divide(int64_t dividend, int64_t divisor) {
  return divisor == 0 ? 0
                      : dividend / divisor - (dividend % divisor != 0 &&
                                              (dividend < 0) != (divisor < 0));
}

static int64_t apply(int64_t operation, int64_t lhs, int64_t rhs) {
  int64_t result = 0;
  if (operation == GRAFT_SIZE_PRODUCT && (lhs == 0 || rhs == 0))
    return 0;
  if (lhs == overflowed || rhs == overflowed)
    return overflowed;
  switch (operation) {
  case GRAFT_SIZE_SUM:
    return __builtin_add_overflow(lhs, rhs, &result) ? overflowed : result;
  case GRAFT_SIZE_PRODUCT:
    return __builtin_mul_overflow(lhs, rhs, &result) ? overflowed : result;
  case GRAFT_SIZE_QUOTIENT:
    return floor_divide(lhs, rhs);
  default:
    return lhs < 0 ? 0 : lhs;
  }
}

static void run_steps(const graft_model *model, int64_t *sizes) {
  for (int64_t i = 0; i < model->size_count; ++i) {
    const graft_size_step *step = &model->size_steps[i];
    if (step->operation == GRAFT_SIZE_CONSTANT)
      sizes[i] = step->lhs;
    else if (step->operation != GRAFT_SIZE_NAME)
      sizes[i] = apply(step->operation, sizes[step->lhs], sizes[step->rhs]);
  }
}

graft_dimension_list graft_list_dimensions(const graft_dimension *dimensions,
                                           int64_t count,
                                           const int64_t *sizes) {
  graft_dimension_list list = {""};
  size_t used = 0;
  for (int64_t i = 0; i < count && used < sizeof list.text; ++i)
    used += (size_t)snprintf(list.text + used, sizeof list.text - used,
                             "%s%s = %" PRId64, i == 0 ? "" : ", ",
                             dimensions[i].name,
                             graft_resolve(dimensions[i].size, sizes));
  return list;
}

static graft_status check_conditions(const graft_entry *entry,
                                     const int64_t *sizes, graft_size after) {
  for (int64_t i = 0; i < entry->condition_count; ++i) {
    const graft_condition *condition = &entry->conditions[i];
    if (condition->after == after &&
        graft_resolve(condition->margin, sizes) < 0)
      return graft_fail(GRAFT_BAD_DIMENSION, "%s: with %s: %s",
                        entry->model->name,
                        graft_list_dimensions(condition->dimensions,
                                              condition->dimension_count, sizes)
                            .text,
                        condition->text);
  }
  return GRAFT_OK;
}

graft_status graft_compute_sizes(const graft_entry *entry,
                                 const int64_t *dimensions, int64_t *sizes) {
  memset(sizes, 0, (size_t)entry->model->size_count * sizeof *sizes);
  for (int64_t i = 0; i < entry->dimension_count; ++i) {
    const graft_dimension *dimension = &entry->dimensions[i];
    if (dimensions[i] < dimension->least || dimensions[i] > dimension->most)
      return graft_fail(GRAFT_BAD_DIMENSION,
                        "%s: the dimension %s must be from %" PRId64
                        " to %" PRId64 ", but is %" PRId64,
                        entry->model->name, dimension->name, dimension->least,
                        dimension->most, dimensions[i]);
    sizes[~dimension->size] = dimensions[i];
  }
  run_steps(entry->model, sizes);
  return check_conditions(entry, sizes, 0);
}

graft_status graft_abi1_measure(const graft_call *call, graft_size dimension,
                                const int64_t *count) {
  call->sizes[~dimension] = *count;
  run_steps(call->instance->model, call->sizes);
  return check_conditions(call->instance->sized_entry, call->sizes, dimension);
}

graft_status graft_abi1_describe(const graft_entry *entry,
                                 const int64_t *dimensions, int64_t *sizes,
                                 int64_t *const *out_shapes,
                                 size_t *out_bytes) {
  graft_status status = graft_compute_sizes(entry, dimensions, sizes);
  if (status != GRAFT_OK)
    return status;
  for (int64_t i = entry->input_count; out_shapes && i < entry->argument_count;
       ++i) {
    int64_t *shape = out_shapes[i - entry->input_count];
    for (int64_t axis = 0; shape && axis < entry->arguments[i].rank; ++axis)
      shape[axis] = graft_resolve(entry->arguments[i].capacity[axis], sizes);
  }
  if (out_bytes)
    *out_bytes = (size_t)graft_resolve(entry->workspace_bytes, sizes);
  return GRAFT_OK;
}
