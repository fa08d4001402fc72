#include <algorithm>

#include "base/line_reader.h"
#include "base/output_file.h"
#include "kgprobe/base/hash.h"
#include "support/support.h"

namespace kgprobe {
namespace {

using namespace std::string_literals;
using Files = Sandbox;

TEST_F(Files, ReadAlikeHoweverTheyWereSaved) {
  for (const std::string& saved :
       {"a\né\n"s, "a\né"s, "a\r\né\r\n"s, "a\ré\r"s, "\xEF\xBB\xBF"s + "a\né\n",
        "\xFF\xFE"s + "a\0\n\0\xE9\0"s, "\xFE\xFF\0a\0\n\0\xE9"s}) {
    EXPECT_EQ(read_text_file(write("plain", saved)), "a\né\n");
    EXPECT_EQ(read_text_file(write("packed.gz", saved)), "a\né\n");
  }
}

TEST_F(Files, LinesMayBeLongerThanTheBuffer) {
  const std::string text = std::string(200'000, 'x') + "\ny\n";
  EXPECT_EQ(read_text_file(write("long", text)), text);
}

TEST_F(Files, CutOffGzipIsRefused) {
  succeed("seq 100000 | gzip > whole.gz; head -c 5000 whole.gz > cut.gz");
  EXPECT_THAT(input_error_of([&] { read_text_file(path("cut.gz")); }), HasSubstr("cut off"));
}

TEST_F(Files, OtherEncodingsAreRefusedWithTheirLine) {
  EXPECT_THAT(input_error_of([&] { read_text_file(write("cyrillic", "a\n\xF8\xEB\xFE\xE7\n")); }),
              AllOf(HasSubstr("line 2"), HasSubstr("UTF-8")));
}

TEST_F(Files, UncommittedOutputLeavesTheOldFileAndNothingElse) {
  write("kept", "old");
  OutputFile(path("kept")).write("new");
  OutputFile(path("folder/fresh")).write("new");
  EXPECT_EQ(read("kept"), "old");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(path(""))), 1);
}

TEST_F(Files, GzipOutputIsReadByGzip) {
  write("out.gz", "text\n");
  EXPECT_EQ(succeed("gzip -dc out.gz"), "text\n");
}

TEST_F(Files, ChecksumsMatchTheStandardTools) {
  const Path file = write("file", "some bytes");
  EXPECT_EQ(file_sha256(file), succeed("sha256sum file").substr(0, 64));
  EXPECT_EQ(file_git_id(file), succeed("printf 'blob 10\\0some bytes' | sha1sum").substr(0, 40));
}

TEST(Hashes, PartsCannotRunTogether) {
  EXPECT_NE(Hasher().add("ab").add("c").finish(), Hasher().add("a").add("bc").finish());
}

}  // namespace
}  // namespace kgprobe
