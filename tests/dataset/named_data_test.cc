#include "support/server.h"
#include "support/support.h"

namespace kgprobe {
namespace {

using NamedData = Sandbox;

TEST_F(NamedData, IsDownloadedOnceFromItsPublishedAddress) {
  write("dump.gz", "/a/[x]\t/r/AtLocation\t/c/en/milk\t/c/en/refrigerator\t{\"weight\": 2.0}\n");
  std::vector<std::string> paths;
  const LoopbackServer server([&](const ServedRequest& request) {
    paths.push_back(request.path);
    return ServedReply{.body = request.path.ends_with(".gz")
                                   ? read("dump.gz")
                                   : read_bytes(source_path("data/demo/questions.jsonl"))};
  });
  const std::string command =
      "kgprobe ground -i commonsenseqa/train --graph conceptnet/5.6 --data-mirror " + server.url();
  const Json first = parse_jsonl(succeed(command)).at(0);
  succeed(command);
  EXPECT_EQ(first["dataset"], "commonsenseqa/train");
  EXPECT_EQ(first["concepts"][1],
            Json::parse(R"({"question": ["milk"], "answer": ["refrigerator"]})"));
  EXPECT_THAT(paths, testing::UnorderedElementsAre(
                         "/conceptnet/downloads/2018/edges/conceptnet-assertions-5.6.0.csv.gz",
                         "/commensenseqa/train_rand_split.jsonl"));
}

TEST_F(NamedData, TheDevSetMustHaveItsChecksum) {
  REQUIRE_SHARED_DATA();
  std::string body = read_bytes(shared_path("data/csqa/dev_rand_split.jsonl")) + "\n";
  const LoopbackServer server([&](const ServedRequest&) { return ServedReply{.body = body}; });
  const std::string command =
      "kgprobe ground -i commonsenseqa/dev --graph $GRAPH --data-mirror " + server.url();
  EXPECT_THAT(fail(command, 1), HasSubstr("checksum"));
  body.pop_back();
  EXPECT_EQ(parse_jsonl(succeed(command)).size(), 1221);
}

}  // namespace
}  // namespace kgprobe
