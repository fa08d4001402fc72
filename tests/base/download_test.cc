#include "base/download.h"

#include "kgprobe/base/hash.h"
#include "support/server.h"
#include "support/support.h"

namespace kgprobe {
namespace {

class Downloads : public Sandbox {
 public:
  const std::string body = succeed("seq 2000");

  void fetch(const LoopbackServer& server) const {
    download_once({.url = server.url() + "/file",
                   .label = "file",
                   .checksum = file_sha256(write("original", body)),
                   .destination = path("file"),
                   .lock_file = path("lock")});
  }
};

TEST_F(Downloads, ResumeWhereTheConnectionBroke) {
  std::vector<std::string> ranges;
  const LoopbackServer server([&](const ServedRequest& request) {
    ranges.push_back(request.range);
    return ServedReply{.body = body, .break_after = 4000};
  });
  fetch(server);
  fetch(server);
  EXPECT_EQ(read("file"), body);
  EXPECT_THAT(ranges, ElementsAre("", "bytes=4000-", "bytes=8000-"));
}

TEST_F(Downloads, StartAgainIfTheServerIgnoresRanges) {
  write("file.incomplete", body.substr(0, 100));
  fetch(LoopbackServer(
      [&](const ServedRequest&) { return ServedReply{.status = 200, .body = body}; }));
  EXPECT_EQ(read("file"), body);
}

TEST_F(Downloads, DiscardDamagedBytesFromAnEarlierRun) {
  write("file.incomplete", "damaged");
  fetch(LoopbackServer([&](const ServedRequest&) { return ServedReply{.body = body}; }));
  EXPECT_EQ(read("file"), body);
}

TEST_F(Downloads, NeverKeepAWrongFile) {
  const LoopbackServer server(
      [](const ServedRequest&) { return ServedReply{.body = "a login page"}; });
  EXPECT_THAT([&] { fetch(server); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("checksum")));
  EXPECT_FALSE(exists("file"));
}

}  // namespace
}  // namespace kgprobe
