#include "kgprobe/base/hash.h"
#include "support/server.h"
#include "support/support.h"

namespace kgprobe {
namespace {

// Serves the tiny model as owner/open, and as owner/gated to the token "secret".
class MockHub : public Sandbox {
 public:
  const std::string commit = std::string(40, 'c');
  std::vector<std::string> downloads;
  std::vector<std::string> store_tokens;
  bool damages_weights = false;

  const LoopbackServer store{[this](const ServedRequest& request) {
    downloads.push_back(request.path);
    store_tokens.push_back(request.authorization);
    return ServedReply{.body = read_bytes(tiny_model() / "model.safetensors") +
                               (damages_weights ? "!" : "")};
  }};

  const LoopbackServer hub{[this](const ServedRequest& request) -> ServedReply {
    const Path file = tiny_model() / Path(request.path).filename();
    if (request.path.starts_with("/owner/gated") && request.authorization != "Bearer secret")
      return {.status = 401};
    if (request.path.starts_with("/owner/absent") || !std::filesystem::exists(file))
      return {.status = 404};
    if (file.extension() == ".safetensors") {
      return {.status = 302,
              .headers = {{"Location", store.url() + "/blob"},
                          {"X-Repo-Commit", commit},
                          {"X-Linked-ETag", '"' + file_sha256(file) + '"'}}};
    }
    return {.body = read_bytes(file),
            .headers = {{"X-Repo-Commit", commit}, {"ETag", file_git_id(file)}}};
  }};

  std::string score(const std::string& model, const std::string& variables = "") const {
    return "env -u HF_TOKEN -u HF_HUB_CACHE -u HF_HUB_OFFLINE HF_HOME=$PWD/hf HF_ENDPOINT=" +
           hub.url() + " " + variables + " kgprobe score -i $QUESTIONS --limit 2 --model " + model;
  }
};

TEST_F(MockHub, AModelIsDownloadedOnceIntoHuggingFacesLayout) {
  succeed(score("owner/open") + " > a & " + score("owner/open") + " > b; wait $!");
  EXPECT_EQ(downloads.size(), 1);
  EXPECT_EQ(read("hf/hub/models--owner--open/refs/main"), commit);
  EXPECT_TRUE(
      is_symlink(path("hf/hub/models--owner--open/snapshots") / commit / "model.safetensors"));
  EXPECT_EQ(read("a"), read("b"));
  EXPECT_EQ(succeed(score("owner/open", "HF_HUB_OFFLINE=1")), read("a"));
}

TEST_F(MockHub, AGatedModelNeedsATokenWhichStaysWithTheHub) {
  EXPECT_THAT(fail(score("owner/gated")), AllOf(HasSubstr("gated"), HasSubstr("set HF_TOKEN")));
  succeed(score("owner/gated", "HF_TOKEN=secret"));
  EXPECT_THAT(store_tokens, ElementsAre(""));
}

TEST_F(MockHub, AbsentModelsAreNamed) {
  EXPECT_THAT(fail(score("owner/absent")), HasSubstr("no such model"));
  EXPECT_THAT(fail(score("owner/open", "HF_HUB_OFFLINE=1")), HasSubstr("unset HF_HUB_OFFLINE"));
}

TEST_F(MockHub, DamagedWeightsAreNotKept) {
  damages_weights = true;
  EXPECT_THAT(fail(score("owner/open"), 1), HasSubstr("checksum"));
  damages_weights = false;
  EXPECT_EQ(parse_jsonl(succeed(score("owner/open"))).size(), 2);
}

}  // namespace
}  // namespace kgprobe
