#include <fmt/format.h>

#include <utility>

#include "engine/preview.h"
#include "reading/answer_reading.h"
#include "studies/rag/ablation.h"
#include "studies/rag/asker.h"
#include "studies/rag/reply_key.h"
#include "text/sentences.h"

namespace kgprobe::rag {
namespace {

// Adds a target for the reply up to the end of each sentence but the last. A decoder's trie shares
// their tokens, so they cost nothing.
void add_sentence_ends(ScoreRequest& request, const Question& question, const std::string& prompt,
                       const std::string& reply) {
  const TokenIds whole = request.targets.front();
  const std::vector<std::string_view> sentences = split_sentences(reply);
  std::string start;
  for (std::size_t i = 0; i + 1 < sentences.size(); ++i) {
    start += sentences[i];
    const auto own = question.scoring(prompt, {reply, std::string(trim_white_space(start))});
    const auto end = own ? std::ranges::mismatch(whole, own->targets.back()).in1 : whole.begin();
    request.targets.emplace_back(whole.begin(), std::max(end, whole.begin() + 1));
  }
}

class AttributionTask final : public Task {
 public:
  AttributionTask(Asker& asker, const Settings& settings, const Record& record)
      : asker_(&asker), settings_(&settings), record_(&record), question_(asker, record) {
    const auto& own = settings.of<OwnSettings>();
    const std::size_t depth = settings.conditions.on_passages().depth();
    const std::optional<std::string> response = logged_response(record);
    for (auto& [retriever, ranked] : read_passages(record)) {
      if (retriever.ends_with(kSwappedSuffix) || ranked.empty()) continue;
      // A logged reply was written from all of them.
      if (!response) ranked.resize(std::min(ranked.size(), depth));
      find_answers(ranked, record);
      if (own.attribution != Method::kNone) plan_attribution(retriever, ranked, response);
      ranked.resize(std::min(ranked.size(), depth));
      if (own.measures_worth) plan_worth(retriever, ranked);
    }
  }

  // In the order of their tokens, so that those that start alike share a batch.
  std::vector<ScoreRequest> next_round() override {
    if (!scores_.empty()) return {};
    order_ = mapped(std::views::iota(std::size_t{0}, requests_.size()), std::identity());
    std::ranges::stable_sort(order_, {},
                             [&](std::size_t i) -> const TokenIds& { return requests_[i].prompt; });
    return mapped(order_, [&](std::size_t i) { return requests_[i]; });
  }

  void take_scores(std::vector<PromptScores>&& scores) override {
    scores_.resize(order_.size());
    for (std::size_t i = 0; i < order_.size(); ++i)
      scores_[order_[i]] = std::move(scores[i].logprobs);
  }

  void finish(Record& record, Shortfalls& shortfalls) override {
    ByName<Attributed> attribution;
    std::set<std::string> troubles;
    for (Planned& planned : planned_) {
      if (planned.ablation) complete(planned, *planned.ablation);
      if (!planned.result.unmeasured.empty())
        troubles.insert("not attributed, as " + planned.result.unmeasured);
      attribution[planned.retriever] = std::move(planned.result);
    }
    shortfalls.assign(troubles.begin(), troubles.end());
    ByName<std::vector<Worth>> worth;
    for (PlannedWorth& one : worth_) {
      one.worth.gain = std::ranges::max(scores_[one.with]) - std::ranges::max(scores_[one.without]);
      worth[one.retriever].push_back(one.worth);
    }
    record.set(kAttributing, describe());
    record.set(kAttribution, std::move(attribution));
    if (!worth.empty()) record.set(kWorth, std::move(worth));
  }

  // A reply that is not yet known has one of a usual length in its place.
  void add_to(Preview& preview) const {
    if (has_stand_in_) preview.note_stand_in();
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      if (!preview.add_prompt(*record_, requests_[i]) || !preview.prints()) continue;
      Json fields = {{"kind", "attribution"}};
      fields.update(question_.show(prompts_[i]));
      fields["prompt_ids"] = requests_[i].prompt;
      if (!has_stand_in_) fields["target_ids"] = requests_[i].targets;
      preview.print(*record_, fields);
    }
  }

 private:
  struct Planned {
    std::string retriever;
    Attributed result{};
    std::optional<Ablation> ablation{};
    std::size_t first =
        0;  // Its requests: with all the passages, at base, with none, and with each mask.
  };
  struct PlannedWorth {
    std::string retriever;
    Worth worth;
    std::size_t with = 0;
    std::size_t without = 0;
  };

  // Returns its place; nothing if it cannot be scored.
  std::optional<std::size_t> add(std::string prompt, const std::vector<std::string>& targets) {
    auto request = question_.scoring(prompt, targets);
    if (!request) return std::nullopt;
    requests_.push_back(std::move(*request));
    prompts_.push_back(std::move(prompt));
    return requests_.size() - 1;
  }

  // `answer` has usually left it in the cache.
  std::string own_reply(const Ranked& passages) {
    try {
      const Reply reply = asker_->responder()
                              .ask({question_.request(question_.prompt(joined_lines(passages)))},
                                   question_.examples())
                              .front();
      return reply.end == Reply::End::kPromptTooLong ? "" : without_thoughts(reply.text);
    } catch (const NotCached&) {
      has_stand_in_ = true;
      return "a reply of a few words";
    }
  }

  void plan_attribution(const std::string& retriever, Ranked passages,
                        const std::optional<std::string>& response) {
    Planned& planned = planned_.emplace_back(retriever);
    Attributed& result = planned.result;
    const std::size_t fitting = most_that_fit(passages.size(), [&](std::size_t count) {
      const std::string lines = joined_lines(std::span(passages).first(count));
      return response ? question_.scoring(question_.prompt(lines), {*response}).has_value()
                      : question_.fits(lines);
    });
    // The model's own reply is written from what fits, but a logged one may rest on any of them.
    if (fitting < (response ? passages.size() : 1)) {
      result.unmeasured =
          "its passages are beyond the model's window; raise --max-tokens if it has room";
      return;
    }
    result.dropped = passages.size() - fitting;
    passages.resize(fitting);
    result.logged = response.has_value();
    result.reply = response ? *response : own_reply(passages);
    if (result.reply.empty()) {
      result.unmeasured = "the reply is empty";
      return;
    }
    std::vector<std::string> prompts = {question_.prompt(joined_lines(passages)),
                                        question_.prompt(std::nullopt), question_.prompt("")};
    const Ablation& ablation = planned.ablation.emplace(
        std::move(passages), settings_->of<OwnSettings>(),
        Hasher().add(settings_->sampling.seed).add(record_->id()).add("masks").finish().low);
    for (const std::string& mask : ablation.masks())
      prompts.push_back(question_.prompt(ablation.masked(mask)));
    planned.first = requests_.size();
    if (!std::ranges::all_of(
            prompts, [&](auto& prompt) { return add(prompt, {result.reply}).has_value(); })) {
      requests_.resize(planned.first);
      prompts_.resize(planned.first);
      planned.ablation.reset();
      result.unmeasured = "the model cannot score the reply";
      return;
    }
    result.tokens = requests_[planned.first].targets.front().size();
    for (const std::size_t i : {planned.first, planned.first + 1, planned.first + 2})
      add_sentence_ends(requests_[i], question_, prompts_[i], result.reply);
  }

  void plan_worth(const std::string& retriever, const Ranked& passages) {
    const std::vector<std::string> answers = ReplyKey(*record_).scored_answers();
    const auto without = add(question_.prompt(std::nullopt), answers);
    for (std::size_t i = 0; without && i < passages.size(); ++i) {
      const RankedPassage& passage = passages[i];
      const auto with = add(question_.prompt(passage.line), answers);
      const std::string id =
          passage.id.empty() ? fmt::format("{:016x}", hash64(passage.line)) : passage.id;
      if (with) worth_.push_back({retriever, {i, id}, *with, *without});
    }
  }

  void complete(Planned& planned, const Ablation& ablation) const {
    Attributed& result = planned.result;
    const Logprobs& with = scores_[planned.first];
    const Logprobs& without = scores_[planned.first + 1];
    const Logprobs& empty = scores_[planned.first + 2];
    result.empty_logprob = empty.front();
    result.logprob = with.front();
    result.base_logprob = without.front();
    // The whole reply is the first target.
    const auto of_sentence = [](const Logprobs& sums, std::size_t i) {
      return sums[(i + 1) % sums.size()] - (i == 0 ? 0 : sums[i]);
    };
    for (std::size_t i = 0; const std::string_view text : split_sentences(result.reply)) {
      result.sentences.push_back({std::string(trim_white_space(text)), of_sentence(with, i),
                                  of_sentence(without, i), of_sentence(empty, i)});
      ++i;
    }
    ablation.attribute(
        mapped(std::span(scores_).subspan(planned.first + 3, ablation.masks().size()),
               [](const Logprobs& scores) { return scores.front(); }),
        result);
  }

  Json describe() const {
    const auto& own = settings_->of<OwnSettings>();
    Json settings = asker_->describe(*record_);
    settings.update({{"attribution", name_of(own.attribution, kMethodNames)},
                     {"sources", name_of(own.sources, kSourceKindNames)}});
    if (own.attribution == Method::kSurrogate)
      settings.update({{"masks", own.masks}, {"seed", settings_->sampling.seed}});
    return settings;
  }

  Asker* asker_;
  const Settings* settings_;
  const Record* record_;
  Question question_;
  bool has_stand_in_ = false;
  std::vector<Planned> planned_;
  std::vector<PlannedWorth> worth_;
  std::vector<ScoreRequest> requests_;
  std::vector<std::string> prompts_;
  std::vector<std::size_t> order_;
  std::vector<Logprobs> scores_;
};

}  // namespace

RecordStream attribute(RecordStream records, const Run& run) {
  const auto& own = run.settings().of<OwnSettings>();
  if (own.attribution == Method::kNone && !own.measures_worth) return records;
  const auto asker = std::make_shared<Asker>(run);
  if (!asker->can_score()) {
    // A run's report says what is missing.
    if (run.mode() != Run::Mode::kStage) return records;
    throw InputError(
        "attribution scores a reply, which takes a local model that is not made to think; give "
        "--model NAME, and leave out --thinking");
  }
  if (run.mode() == Run::Mode::kPreview) {
    return transform_records(std::move(records), [asker, run](Record& record) {
      AttributionTask(*asker, run.settings(), record).add_to(run.preview());
    });
  }
  return run_tasks(std::move(records), {.name = "attribute", .scorer = &asker->runtime()},
                   [asker, &run](const Record& record) -> TaskMaker {
                     return [&] {
                       return std::make_unique<AttributionTask>(*asker, run.settings(), record);
                     };
                   });
}

}  // namespace kgprobe::rag
