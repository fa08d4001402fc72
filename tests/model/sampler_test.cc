#include <map>

#include "base/strings.h"
#include "model/backends.h"
#include "model/responder.h"

namespace kgprobe {
namespace {

std::vector<std::string> texts_from(Sampler& sampler, std::span<const SampleRequest> requests) {
  std::vector<std::string> texts(requests.size());
  sampler.sample(requests,
                 [&](std::size_t index, const Reply& reply) { texts[index] = reply.text; });
  return texts;
}

std::map<std::string, std::vector<Json>> cases_by(const char* key, const Path& file) {
  std::map<std::string, std::vector<Json>> cases;
  for (const Json& row : read_jsonl(reference_path(file))) cases[row[key]].push_back(row);
  return cases;
}

std::vector<SampleRequest> requests_for(const std::vector<Json>& rows, double temperature) {
  std::vector<SampleRequest> requests;
  requests.reserve(rows.size());
  for (const Json& row : rows) {
    requests.push_back(
        {.prompt = "",
         .decoding = {.temperature = temperature, .max_new_tokens = row["written_ids"].size()},
         .seed = requests.size(),
         .prompt_ids = row["prompt_ids"]});
  }
  return requests;
}

using Generation = EveryBackend;

TEST_P(Generation, OfEveryFamilyMatchesTransformers) {
  for (const auto& [folder, rows] : cases_by("folder", "generation/tiny.jsonl")) {
    SCOPED_TRACE(folder);
    ModelOptions options = GetParam().options;
    options.batch_samples = 2;  // So that finished replies are replaced.
    const Model model(reference_path(folder), options);
    const std::vector<std::string> texts = texts_from(*model.load_sampler(), requests_for(rows, 0));
    // In a lower precision, one near tie would change all that follows.
    for (std::size_t i = 0; options.dtype == "float32" && i < rows.size(); ++i) {
      EXPECT_EQ(texts[i], model.vocabulary().tokenizer->decode(rows[i]["written_ids"]));
      EXPECT_TRUE(is_valid_utf8(texts[i]));
    }
    const TextMeasure measured = model.load_scorer()->measure(
        {{rows[0]["prompt_ids"][0].get<TokenId>()}, {rows[0]["measured_ids"].get<TokenIds>()}});
    EXPECT_NEAR(measured.mean_logprob, rows[0]["mean_logprob"], GetParam().tolerance);
    EXPECT_NEAR(measured.mean_entropy, rows[0]["mean_entropy"], GetParam().tolerance);
  }
}

FOR_EVERY_BACKEND(Generation);

TEST(CpuSamples, AreTheSameInAnyBatchWithEveryInstructionSet) {
  const auto cases = cases_by("folder", "generation/tiny.jsonl");
  for_each_instruction_set([&] {
    for (const char* folder : {"tiny_decoders/gemma2", "tiny_t5/untied_gated"}) {
      std::vector<SampleRequest> requests = requests_for(cases.at(folder), 1);
      requests.insert(requests.end(), 3, requests[3]);
      requests.back().seed = 99;
      const Model model(reference_path(folder), {.device = "cpu", .dtype = "int8"});
      const std::vector<std::string> together = texts_from(*model.load_sampler(), requests);
      for (std::size_t i = 0; i < requests.size(); ++i) {
        EXPECT_EQ(texts_from(*model.load_sampler(), {&requests[i], 1})[0], together[i]) << folder;
      }
      EXPECT_NE(together.back(), together[3]);
    }
  });
}

TEST(Decoding, SpellsWhatEveryTokenizerEncoded) {
  for (const Path& folder : tiny_decoders()) {
    const Model model(folder, {});
    const Tokenizer& tokenizer = *model.vocabulary().tokenizer;
    EXPECT_EQ(trim(tokenizer.decode(tokenizer.encode("a  café\n猫 </s>"))), "a  café\n猫 </s>")
        << folder;
    TokenIds half = tokenizer.encode("猫");
    half.pop_back();
    EXPECT_TRUE(is_valid_utf8(tokenizer.decode(half)));
  }
}

// Pearson's statistic over the likely tokens and all the others together.
void expect_good_fit(Responder& responder, const std::string& prompt, const Json& expected) {
  constexpr std::size_t kDraws = 1000;
  const Decoding decoding{expected["temperature"], expected["top_p"], 1};
  std::vector<SampleRequest> requests;
  requests.reserve(kDraws);
  for (std::size_t seed = 0; seed < kDraws; ++seed) requests.push_back({prompt, decoding, seed});
  const std::vector<Reply> replies = responder.ask(requests);
  double statistic = 0;
  double other_draws = kDraws;
  double other_expected = kDraws;
  for (const auto& likely : expected["likely"].items()) {
    const auto drawn = static_cast<double>(std::ranges::count(replies, likely.key(), &Reply::text));
    const double wanted = kDraws * likely.value().get<double>();
    statistic += (drawn - wanted) * (drawn - wanted) / wanted;
    other_draws -= drawn;
    other_expected -= wanted;
  }
  statistic += (other_draws - other_expected) * (other_draws - other_expected) /
               std::max(other_expected, 0.1);
  // Wilson and Hilferty's approximation to the chi-square's 99.9% point.
  const auto degrees = static_cast<double>(expected["likely"].size());
  ASSERT_GT(degrees, 2);
  EXPECT_LT(statistic,
            degrees * std::pow(1 - (2 / (9 * degrees)) + (3.09 * std::sqrt(2 / (9 * degrees))), 3));
}

TEST(RealModels, WriteWhatTransformersDoesAndDrawFromItsDistribution) {
  if (!std::filesystem::exists(reference_path("real_models")))
    GTEST_SKIP() << "the references were made offline";
  for (const auto& [name, rows] : cases_by("model", "real_models/replies.jsonl")) {
    SCOPED_TRACE(name);
    Runtime runtime({name}, {.dtype = "float32"});
    Responder responder(runtime, {});
    std::vector<SampleRequest> requests;
    for (const Json& row : rows)
      requests.push_back({row["prompt"], {.temperature = 0, .max_new_tokens = 40}});
    for (auto row = rows.begin(); const Reply& reply : responder.ask(requests)) {
      EXPECT_EQ((*row)["text"], reply.text);
      EXPECT_EQ((*row++)["is_finished"], reply.end == Reply::End::kFinished);
    }
    for (const Json& expected : rows.back()["first_tokens"])
      expect_good_fit(responder, rows.back()["prompt"], expected);
  }
}

}  // namespace
}  // namespace kgprobe
