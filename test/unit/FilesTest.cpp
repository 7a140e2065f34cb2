//===- FilesTest.cpp - Tests of replacing files ---------------------------===//

#include "graft/Support/Files.h"

#include <gtest/gtest.h>

#include <filesystem>

using namespace graft;
namespace fs = std::filesystem;

namespace {
class OutputFilesTest : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "graft-%d-XXXXXX";
    folder = mkdtemp(pattern.data());
    path = folder / "result";
    OutputFiles files;
    write(files, path, "old");
    llvm::cantFail(files.commit());
  }
  void TearDown() override { fs::remove_all(folder); }

  static void write(OutputFiles &files, StringRef file, StringRef text) {
    llvm::cantFail(files.write(file, [&](raw_ostream &os) { os << text; }));
  }
  std::string contents() const {
    return llvm::cantFail(readFile(path))->getBuffer().str();
  }

  fs::path folder;
  std::string path;
};
} // namespace

TEST_F(OutputFilesTest, NothingChangesWithoutACommit) {
  {
    OutputFiles files;
    write(files, path, "new");
  }
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(OutputFilesTest, ALinkStaysALink) {
  fs::path link = folder / "link";
  fs::create_symlink(path, link);
  OutputFiles files;
  write(files, link.string(), "new");
  llvm::cantFail(files.commit());
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(contents(), "new");
}
