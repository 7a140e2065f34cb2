//===- text_store.c - Memory for the strings that a call makes ------------===//
//
// Blocks double in size, and only the largest outlives a call. So once that
// holds all of a call's text, no call allocates.
//
//===----------------------------------------------------------------------===//

#include "shared.h"

#include <stdlib.h>

char *graft_reserve_text(const graft_call *call, size_t size) {
  enum { FIRST_BLOCK_SIZE = 4096 };
  graft_instance *instance = call->instance;
  graft_text_block *block = instance->text;
  if (block && instance->is_text_stale) {
    graft_free_text(block->older);
    block->older = NULL;
    block->used = 0;
  }
  instance->is_text_stale = false;
  if (!block || block->size - block->used < size) {
    size_t room = size + (block ? 2 * block->size : FIRST_BLOCK_SIZE);
    block = size < SIZE_MAX / 4 ? malloc(sizeof *block + room) : NULL;
    if (!block) {
      graft_fail(GRAFT_OUT_OF_MEMORY, "%s: cannot allocate %zu bytes for text",
                 graft_model_name(call), size);
      return NULL;
    }
    *block = (graft_text_block){instance->text, room, 0};
    instance->text = block;
  }
  block->used += size;
  return block->bytes + block->used - size;
}
