//===- safetensors.c - Reading the header of a .safetensors file ----------===//
//
// The file is a 64-bit length, that much JSON, and the tensors' bytes. The JSON
// has one fixed form, so this is no general parser:
//
//   {"NAME": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]},
//    "__metadata__": {"KEY": "VALUE"}}
//
//===----------------------------------------------------------------------===//

#include "safetensors.h"

#include <string.h>

typedef struct reader {
  char *at;
  /// The end of the JSON, where the data begins.
  char *end;
  uint64_t data_bytes;
  const graft_safetensors_visitor *visitor;
  graft_stored_tensor tensor;
} reader;

static void skip_space(reader *in) {
  while (in->at < in->end && *in->at && strchr(" \t\r\n", *in->at))
    ++in->at;
}

static bool take(reader *in, char wanted) {
  skip_space(in);
  if (in->at == in->end || *in->at != wanted)
    return false;
  ++in->at;
  return true;
}

/// The four digits after `\u`, or -1.
static int32_t read_code_unit(reader *in) {
  static const char digits[] = "0123456789abcdef0123456789ABCDEF";
  int32_t unit = 0;
  for (int i = 0; i < 4; ++i) {
    const char *digit =
        in->at < in->end && *in->at ? strchr(digits, *in->at++) : NULL;
    if (!digit)
      return -1;
    unit = unit * 16 + (int32_t)(digit - digits) % 16;
  }
  return unit;
}

/// The character that an escape stands for, after its backslash; below 1 if
/// there is none that a C string can hold.
static int32_t read_escape(reader *in) {
  static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
  if (in->at == in->end || !*in->at)
    return -1;
  char letter = *in->at++;
  if (letter != 'u')
    return strchr(written, letter) ? meant[strchr(written, letter) - written]
                                   : -1;
  int32_t high = read_code_unit(in);
  if (high < 0xd800 || high > 0xdfff)
    return high;
  int32_t low = high < 0xdc00 && take(in, '\\') && take(in, 'u')
                    ? read_code_unit(in)
                    : -1;
  return low < 0xdc00 || low > 0xdfff
             ? -1
             : 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

static char *write_utf8(char *out, uint32_t code) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *out++ = (char)(leads[following] | code >> 6 * following);
  while (following-- > 0)
    *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
  return out;
}

/// No escape is shorter than what it means, so the text fits in its own place.
/// Null if there is no string.
static const char *read_string(reader *in) {
  if (!take(in, '"'))
    return NULL;
  char *text = in->at, *out = text;
  while (in->at < in->end && *in->at) {
    char next = *in->at++;
    if (next == '"') {
      *out = '\0';
      return text;
    }
    int32_t code = next == '\\' ? read_escape(in) : 1;
    if (code < 1)
      return NULL;
    if (next == '\\')
      out = write_utf8(out, (uint32_t)code);
    else
      *out++ = next;
  }
  return NULL;
}

static bool read_number(reader *in, uint64_t *out_number) {
  skip_space(in);
  const char *first = in->at;
  for (*out_number = 0; in->at < in->end && *in->at >= '0' && *in->at <= '9';
       ++in->at) {
    if (*out_number > UINT64_MAX / 16)
      return false;
    *out_number = *out_number * 10 + (uint64_t)(*in->at - '0');
  }
  return in->at != first;
}

static bool read_numbers(reader *in, uint64_t *numbers, size_t most,
                         size_t *out_count) {
  *out_count = 0;
  if (!take(in, '['))
    return false;
  for (; !take(in, ']'); ++*out_count)
    if (*out_count == most || (*out_count > 0 && !take(in, ',')) ||
        !read_number(in, &numbers[*out_count]))
      return false;
  return true;
}

static bool read_object(reader *in,
                        bool (*read_member)(reader *in, const char *key)) {
  if (!take(in, '{'))
    return false;
  for (bool is_first = true; !take(in, '}'); is_first = false) {
    const char *key = is_first || take(in, ',') ? read_string(in) : NULL;
    if (!key || !take(in, ':') || !read_member(in, key))
      return false;
  }
  return true;
}

static bool read_metadata(reader *in, const char *key) {
  const char *value = read_string(in);
  return value && in->visitor->metadata(in->visitor->context, key, value);
}

static bool read_property(reader *in, const char *key) {
  graft_stored_tensor *tensor = &in->tensor;
  if (strcmp(key, "dtype") == 0) {
    tensor->dtype = read_string(in);
    return tensor->dtype != NULL;
  }
  if (strcmp(key, "shape") == 0)
    return read_numbers(in, tensor->shape, GRAFT_SAFETENSORS_MAX_RANK,
                        &tensor->rank);

  uint64_t range[2];
  size_t count = 0;
  if (strcmp(key, "data_offsets") != 0 || !read_numbers(in, range, 2, &count) ||
      count != 2 || range[0] > range[1] || range[1] > in->data_bytes)
    return false;
  tensor->data = in->end + range[0];
  tensor->bytes = range[1] - range[0];
  return true;
}

static bool read_entry(reader *in, const char *name) {
  if (strcmp(name, "__metadata__") == 0)
    return read_object(in, read_metadata);
  in->tensor = (graft_stored_tensor){.name = name, .rank = SIZE_MAX};
  return read_object(in, read_property) && in->tensor.dtype &&
         in->tensor.rank != SIZE_MAX && in->tensor.data &&
         in->visitor->tensor(in->visitor->context, &in->tensor);
}

bool graft_read_safetensors(char *file, size_t size,
                            const graft_safetensors_visitor *visitor) {
  uint64_t length = 0;
  if (size < sizeof length)
    return false;
  memcpy(&length, file, sizeof length);
  if (length > size - sizeof length)
    return false;
  char *json = file + sizeof length;
  reader in = {.at = json,
               .end = json + length,
               .data_bytes = size - sizeof length - length,
               .visitor = visitor};
  if (!read_object(&in, read_entry))
    return false;
  skip_space(&in);
  return in.at == in.end;
}
