//===- normalize_text.c - MindSpore Lite's `CustomNormalize` --------------===//
//
// Each step reads one buffer and writes the other. None more than triples the
// text.
//
//===----------------------------------------------------------------------===//

#include "shared.h"

#include <string.h>

typedef struct {
  char *data;
  size_t size;
} buffer;

static void put(buffer *to, const char *text) {
  for (; *text; ++text)
    to->data[to->size++] = *text;
}

static bool is_among(char character, const char *set) {
  return character && strchr(set, character);
}

static bool has_at(graft_string text, size_t at, const char *word) {
  return text.size - at >= strlen(word) &&
         memcmp(text.data + at, word, strlen(word)) == 0;
}

/// Without white space and `others` at either end.
static graft_string strip(graft_string text, const char *others) {
  while (text.size &&
         (graft_is_space(text.data[0]) || is_among(text.data[0], others)))
    ++text.data, --text.size;
  while (text.size && (graft_is_space(text.data[text.size - 1]) ||
                       is_among(text.data[text.size - 1], others)))
    --text.size;
  return text;
}

static void lower_and_clean(graft_string text, buffer *to) {
  text = strip(text, "");
  for (size_t at = 0; at < text.size; ++at) {
    char character = text.data[at];
    if (!is_among(character, ".*()\""))
      to->data[to->size++] =
          (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a'
                                                      : character);
  }
}

static bool has_ending_at(graft_string text, size_t at) {
  static const char *const endings[] = {"'t", "'nt", "n't", "'d", "'ll",
                                        "'s", "'m",  "'ve", "'re"};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; ++i) {
    size_t end = at + strlen(endings[i]);
    if (has_at(text, at, endings[i]) &&
        (end == text.size || graft_is_space(text.data[end]) ||
         is_among(text.data[end], ",;:/")))
      return true;
  }
  return false;
}

static void join_endings(graft_string text, buffer *to) {
  for (size_t at = 0; at < text.size; ++at)
    if (!graft_is_space(text.data[at]) || !has_ending_at(text, at + 1))
      to->data[to->size++] = text.data[at];
}

static void expand_endings(graft_string text, buffer *to) {
  static const struct {
    const char *contracted;
    const char *expanded;
    bool follows_word;
  } forms[] = {{"'ll", " will", true}, {"'nt", " not", true},
               {"n't", " not", true},  {"'re", " are", true},
               {"'ve", " have", true}, {"i'm", "i am", false}};
  const size_t count = sizeof forms / sizeof *forms;
  for (size_t at = 0; at < text.size;) {
    bool follows_word = at > 0 && !graft_is_space(text.data[at - 1]);
    size_t i = 0;
    while (i < count && !(has_at(text, at, forms[i].contracted) &&
                          (follows_word || !forms[i].follows_word)))
      ++i;
    if (i == count) {
      to->data[to->size++] = text.data[at++];
    } else {
      put(to, forms[i].expanded);
      at += strlen(forms[i].contracted);
    }
  }
}

static void space_marks(graft_string text, buffer *to) {
  for (size_t at = 0; at < text.size; ++at) {
    char character = text.data[at];
    bool is_inner_mark = at > 0 && is_among(character, "?!");
    if (is_inner_mark && text.data[at - 1] == character)
      continue;
    bool follows_other = is_inner_mark && !is_among(text.data[at - 1], "?!");
    if (follows_other ||
        (is_inner_mark && is_among(to->data[to->size - 1], "?!")))
      put(to, " ");
    to->data[to->size++] = character;
    if (follows_other)
      put(to, " ");
  }
}

static void enclose(graft_string text, buffer *to) {
  enum { MOST_BYTES = 300 };
  text = strip(text, ",:;-&'\"");
  size_t size = text.size < MOST_BYTES ? text.size : MOST_BYTES;
  put(to, "<S> ");
  memcpy(to->data + to->size, text.data, size);
  to->size += size;
  put(to, " <E>");
}

graft_status graft_abi1_normalize_text(const graft_call *call, const char *node,
                                       const char *text, void *const *buffers) {
  (void)node, (void)text;
  static void (*const steps[])(graft_string, buffer *) = {
      lower_and_clean, join_endings, expand_endings, space_marks, enclose};
  for (int64_t i = 0; i < *(const int64_t *)buffers[1]; ++i) {
    graft_string present = ((const graft_string *)buffers[0])[i];
    size_t room = 3 * present.size + sizeof "<S>  <E>";
    char *memory = graft_reserve_text(call, 2 * room);
    if (!memory)
      return GRAFT_OUT_OF_MEMORY;
    for (size_t step = 0; step < sizeof steps / sizeof *steps; ++step) {
      buffer next = {memory + step % 2 * room, 0};
      steps[step](present, &next);
      present = (graft_string){next.data, next.size};
    }
    ((graft_string *)buffers[2])[i] = present;
  }
  return GRAFT_OK;
}
