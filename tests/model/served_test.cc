#include <fmt/format.h>

#include <chrono>
#include <deque>

#include "kgprobe/base/http.h"
#include "support/server.h"
#include "support/support.h"

namespace kgprobe {
namespace {

double mock_logprob(std::size_t position, int id) {
  return -(id % 7) - (static_cast<double>(position) / 64);
}

// vLLM's reply to an echoed list of id lists, with its choices out of order.
Json completion_of(const Json& request) {
  Json choices = Json::array();
  for (std::size_t index = request["prompt"].size(); index-- > 0;) {
    Json logprobs = {nullptr};
    const Json& ids = request["prompt"][index];
    for (std::size_t i = 1; i < ids.size(); ++i) logprobs.push_back(mock_logprob(i, ids[i]));
    choices.push_back(
        {{"index", index},
         {"text", ""},
         {"finish_reason", "length"},
         {"logprobs", {{"token_logprobs", logprobs}, {"tokens", ids}, {"text_offset", ids}}}});
  }
  return {{"object", "text_completion"}, {"choices", choices}};
}

class Served : public Sandbox {
 public:
  std::vector<ServedRequest> requests;
  std::deque<ServedReply> faults;    // Given first, in place of an answer.
  std::function<void(Json&)> spoil;  // Applied to every answer but the probe's.

  const LoopbackServer server{[this](const ServedRequest& request) {
    if (request.method == "GET") return ServedReply{.status = 404};
    requests.push_back(request);
    if (faults.empty()) {
      Json reply = completion_of(Json::parse(request.body));
      if (spoil && reply["choices"].size() > 2) spoil(reply);
      return ServedReply{.body = reply.dump()};
    }
    ServedReply fault = faults.front();
    faults.pop_front();
    return fault;
  }};

  Served() { copy(reference_path("tiny_decoders/qwen3"), "m"); }

  std::string inputs() const {
    return fmt::format(
        " -i $QUESTIONS --limit 3 --model '{{url: \"{}\", name: big, tokenizer: m}}'",
        server.url());
  }
  std::string score() const { return "kgprobe score" + inputs(); }
};

TEST_F(Served, ScoresAreTheSumsOfTheTargetsEchoedLogprobs) {
  const std::vector<Json> prompts = parse_jsonl(succeed("kgprobe prompts" + inputs()));
  EXPECT_THAT(requests, IsEmpty());
  const std::vector<Json> records = parse_jsonl(succeed(score()));
  ASSERT_EQ(records.size(), 3);
  for (std::size_t i = 0; i < records.size(); ++i) {
    std::vector<double> expected;
    for (const Json& target : prompts[i]["target_ids"]) {
      double& sum = expected.emplace_back();
      for (std::size_t at = prompts[i]["prompt_ids"].size(); const int id : target)
        sum += mock_logprob(at++, id);
    }
    EXPECT_EQ(records[i]["base"]["logprobs"], Json(expected));
  }
  const Json sent = Json::parse(requests.back().body);
  EXPECT_EQ(requests.back().path, "/v1/completions");
  EXPECT_EQ(Json({sent["model"], sent["echo"], sent["max_tokens"], sent["temperature"]}),
            Json({"big", true, 0, 1}));

  requests.clear();
  EXPECT_EQ(parse_jsonl(succeed(score())), records);
  EXPECT_EQ(requests.size(), 1);  // The probe.
}

TEST_F(Served, PassingFaultsAreRetried) {
  const std::string undisturbed = succeed(score() + " --no-cache");
  const std::map<std::string, std::string> at_once = {{"Retry-After", "0"}};
  faults = {{.status = 200, .body = "{\"choi"},
            {.body = std::string(99, ' '), .break_after = 9},
            {.status = 503, .headers = at_once},
            {.status = 429, .headers = {{"Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT"}}},
            {.status = 408, .headers = at_once}};
  EXPECT_EQ(succeed(score()), undisturbed);
  EXPECT_THAT(faults, IsEmpty());
}

TEST_F(Served, RetriesAreBounded) {
  faults.assign(20, {.status = 500,
                     .body = R"({"error": {"message": "engine dead"}})",
                     .headers = {{"Retry-After", "0"}}});
  EXPECT_THAT(fail(score() + " -o out", 1), HasSubstr("engine dead"));
  EXPECT_EQ(requests.size(), 6);
  EXPECT_FALSE(exists("out"));
}

TEST(RetryAfter, IsSecondsOrADate) {
  const auto seconds = [](const char* value) {
    return HttpResponse{.headers = {{"retry-after", value}}}.retry_after_seconds();
  };
  const auto until_2100 =
      std::chrono::sys_days(std::chrono::year(2100) / 1 / 1) - std::chrono::system_clock::now();
  EXPECT_EQ(seconds("7"), 7);
  EXPECT_NEAR(seconds("Fri, 01 Jan 2100 00:00:00 GMT").value_or(0),
              std::chrono::duration<double>(until_2100).count(), 600);
  EXPECT_EQ(seconds("soon"), std::nullopt);
}

TEST_F(Served, AMissingEntryIsNeverReadAsZero) {
  for (const auto& damage : std::vector<std::function<void(Json&)>>{
           [](Json& reply) { reply["choices"][0]["logprobs"]["token_logprobs"].back() = nullptr; },
           [](Json& reply) { reply["choices"][0]["logprobs"]["token_logprobs"].erase(0); },
           [](Json& reply) { reply["choices"][0]["logprobs"] = nullptr; },
           [](Json& reply) { reply["choices"][0]["index"] = 0; },
           [](Json& reply) { reply["choices"].erase(0); }}) {
    spoil = damage;
    EXPECT_THAT(fail(score(), 1), HasSubstr("cannot be used"));
  }
}

TEST_F(Served, ARefusedPromptIsNotRetried) {
  faults = {
      {.body = completion_of({{"prompt", {{1, 2, 3, 4}, {1, 2, 3}}}}).dump()},
      {.status = 400, .body = R"({"object": "error", "message": "id 9 is out of vocabulary"})"}};
  EXPECT_THAT(fail(score() + " --limit 1 --no-cache"), HasSubstr("out of vocabulary"));
  EXPECT_EQ(requests.size(), 2);
}

TEST_F(Served, TheKeyGoesToTheServerAndNowhereElse) {
  std::size_t redirected = 0;
  const LoopbackServer other(
      [&](const ServedRequest&) { return ServedReply{.body = std::to_string(++redirected)}; });
  const std::string run =
      "KGPROBE_API_KEY=hush-hush kgprobe run --graph $GRAPH --conditions gold -o run" + inputs();
  faults = {{.status = 307, .headers = {{"Location", other.url() + "/v1/completions"}}},
            {.status = 401, .body = R"({"error": {"message": "hush-hush is wrong"}})"}};
  EXPECT_THAT(fail(run), HasSubstr("HTTP 307"));
  EXPECT_THAT(fail(run), AllOf(HasSubstr("KGPROBE_API_KEY"), Not(HasSubstr("hush"))));
  EXPECT_EQ(succeed(run + " > log 2>&1; grep -rl hush log run cache || true"), "");
  EXPECT_EQ(requests.back().authorization, "Bearer hush-hush");
  EXPECT_EQ(redirected, 0);
}

using LlamaCppServer = Sandbox;

TEST_F(LlamaCppServer, CannotScoreAText) {
  const Path program = source_path("tools/.pixi/envs/llama/bin/llama-server");
  if (!std::filesystem::exists(program))
    GTEST_SKIP() << "`scripts/pixi run test` installs " << program;
  const std::string url =
      LoopbackServer([](const ServedRequest&) { return ServedReply(); }).url();  // A free port.
  const std::string message = fail(fmt::format(
      R"('{}' -m '{}' --host 127.0.0.1 --port {} --offline > server.log 2>&1 & server=$!
         trap 'kill $server' EXIT
         until grep -q 'is listening on' server.log; do kill -0 $server || exit 9; sleep 0.1; done
         kgprobe score -i $QUESTIONS --model '{{url: "{}", name: tiny, tokenizer: "{}"}}')",
      program.string(), reference_path("gguf_files/tiny.gguf").string(),
      url.substr(url.rfind(':') + 1), url, reference_path("tiny_decoders/llama3").string()));
  EXPECT_THAT(message,
              AllOf(HasSubstr("cannot score"), HasSubstr("log-probabilities of a prompt")));
}

}  // namespace
}  // namespace kgprobe
