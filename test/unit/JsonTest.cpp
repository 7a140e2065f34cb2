//===- JsonTest.cpp - Tests of the JSON reader ----------------------------===//

#include "graft/Support/Json.h"

#include <gtest/gtest.h>

using namespace graft;

/// Where the member `key` begins, or the parser's error.
static std::string locate(StringRef text, StringRef key) {
  Expected<JsonDocument> document = JsonDocument::parse(text, "f");
  if (!document)
    return llvm::toString(document.takeError());
  SourcePosition at = document->position(*document->root().find(key));
  return formatv("{0}:{1}", at.line, at.column);
}

TEST(Json, ValuesKnowWhereTheyBegin) {
  StringRef text = "{\"a\": 12, \"b\":\r\n  [1],\n/* note */ \"c\": // more\n "
                   "\"text\", \"d\":{}}";
  EXPECT_EQ(locate(text, "a"), "1:7");
  EXPECT_EQ(locate(text, "b"), "2:3");
  EXPECT_EQ(locate(text, "c"), "4:2");
  EXPECT_EQ(locate(text, "d"), "4:14");
}

TEST(Json, ReadsMarkedEncodings) {
  EXPECT_EQ(locate("\xEF\xBB\xBF{\"a\":1}", "a"), "1:6");
  EXPECT_EQ(locate(StringRef("\xFF\xFE{\0\"\0a\0\"\0:\0\x31\0}\0", 16), "a"),
            "1:6");
}

TEST(Json, RefusesWhatWouldLoseData) {
  EXPECT_EQ(locate("{\"a\": 1,\n \"a\": 2}", "a"),
            "f:2:2: error: the key 'a' appears twice in this object");
  EXPECT_EQ(locate(StringRef("{\"a\": 1}\0{}", 11), "a"),
            "f:1:9: error: invalid JSON: a zero byte follows the value");
}

TEST(Json, BoundsNesting) {
  EXPECT_EQ(locate(std::string(100000, '['), ""),
            "f:1:257: error: values are nested more than 256 deep");
}
