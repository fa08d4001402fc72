#include <utility>

#include "engine/preview.h"
#include "reading/answer_reading.h"
#include "studies/rag/asker.h"
#include "studies/rag/reply_key.h"
#include "studies/rag/study.h"
#include "text/sentences.h"

namespace kgprobe::rag {
namespace {

// Enough to fill a batch of replies.
constexpr std::size_t kAnsweredAtOnce = 12;

struct Asking {
  std::string condition;
  std::string prompt{};  // Empty if it has no reply.
  ReadReply reply{};
};

// One question's replies, each read and scored.
class Replier {
 public:
  Replier(Asker& asker, const Record& record)
      : asker_(&asker), question_(asker, record), key_(record) {}

  const Question& question() const { return question_; }
  const ReplyKey& key() const { return key_; }

  // Each prompt is asked once, and its reply is kept for any later call.
  void ask(std::span<const Asking> askings) {
    std::vector<std::string> prompts;
    for (const Asking& one : askings) {
      if (!one.prompt.empty() && !known_.contains(one.prompt)) place_of(prompts, one.prompt);
    }
    const auto request_for = [&](const std::string& prompt) {
      SampleRequest request = question_.request(prompt);
      if (asker_->can_score())
        request.score_after = [this, &prompt](const Reply& reply) {
          return scoring(prompt, reply);
        };
      return request;
    };
    std::vector<Reply> replies =
        asker_->responder().ask(mapped(prompts, request_for), question_.examples());
    add_missing_scores(prompts, replies);
    for (std::size_t i = 0; i < prompts.size(); ++i) known_[prompts[i]] = std::move(replies[i]);
  }

  ReadReply read(const Asking& asking) const {
    ReadReply read = asking.reply;
    if (asking.prompt.empty()) return read;
    const Reply& reply = known_.at(asking.prompt);
    const std::string text = without_thoughts(reply.text);
    read.cut_off = reply.end == Reply::End::kCutOff;
    if (reply.end == Reply::End::kFailed || reply.end == Reply::End::kPromptTooLong)
      return {.unmeasured = reply.text.empty() ? "the request failed" : reply.text};
    if (read.cut_off && text.empty() && !reply.text.empty())
      return {.unmeasured = "it was cut off while it thought; raise --max-new-tokens"};
    read.text = text;
    key_.read(text, read);
    read.unfinished = read.cut_off && read.says == Says::kOther &&
                      (asker_->has_own_prompt() || split_sentences(text).size() < 2);
    if (const auto request = reply.scores.empty() ? std::nullopt : scoring(asking.prompt, reply)) {
      std::span<const double> scores = reply.scores;
      const auto best_of = [&](std::size_t count) {
        const std::span<const double> own =
            std::exchange(scores, scores.subspan(count)).first(count);
        return own.empty() ? std::nullopt : std::optional(std::ranges::max(own));
      };
      read.gold_logprob = best_of(key_.scored_answers().size());
      read.counter_logprob = best_of(key_.scored_counters().size());
      read.logprob = best_of(scores.size());
      if (read.logprob) read.tokens = request->targets.back().size();
    }
    return read;
  }

 private:
  // The answers, the counter answers and then the reply, unless that cannot be scored.
  std::optional<ScoreRequest> scoring(const std::string& prompt, const Reply& reply) const {
    if (reply.end != Reply::End::kFinished && reply.end != Reply::End::kCutOff) return std::nullopt;
    std::vector<std::string> targets = key_.scored_answers();
    std::ranges::move(key_.scored_counters(), std::back_inserter(targets));
    targets.push_back(without_thoughts(reply.text));
    if (auto all = targets.back().empty() ? std::nullopt : question_.scoring(prompt, targets))
      return all;
    targets.pop_back();
    return question_.scoring(prompt, targets);
  }

  void add_missing_scores(std::span<const std::string> prompts, std::span<Reply> replies) const {
    std::vector<ScoreRequest> requests;
    std::vector<Reply*> waiting;
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      auto request = replies[i].scores.empty() ? scoring(prompts[i], replies[i]) : std::nullopt;
      if (!request) continue;
      requests.push_back(std::move(*request));
      waiting.push_back(&replies[i]);
    }
    if (requests.empty()) return;
    for (auto reply = waiting.begin();
         const auto& ticket : asker_->runtime().score(std::move(requests)))
      (*reply++)->scores = ticket.get();
  }

  Asker* asker_;
  Question question_;
  ReplyKey key_;
  std::map<std::string, Reply> known_;
};

class Answerer {
 public:
  Answerer(const Run& run, const ConditionList& conditions, Retrieves retrieves)
      : asker_(run),
        planner_(run.planner(conditions, run.settings().framings, /*takes_graph=*/false)),
        retrieves_(std::move(retrieves)),
        check_(std::make_shared<PrecisionCheck>(asker_.runtime())) {}

  const std::shared_ptr<PrecisionCheck>& check() const { return check_; }

  void answer(Record& record, Shortfalls& shortfalls) {
    Replier replier(asker_, record);
    std::vector<Asking> askings = {{kBaseCondition, replier.question().prompt(std::nullopt)}};
    if (retrieves_) replier.ask(askings);
    if (!retrieves_ || (has_passages(record) && retrieves_(replier.read(askings.front()))))
      askings = plan(record, replier.question());
    replier.ask(askings);

    ByName<ReadReply> replies;
    std::set<std::string> troubles;
    for (const Asking& asking : askings) {
      ReadReply reply = replier.read(asking);
      if (!reply.unmeasured.empty()) troubles.insert("a reply is missing, as " + reply.unmeasured);
      if (const ReadReply base = named(replies, kBaseCondition); base.text && reply.text) {
        reply.repeats_base =
            reply.says == base.says &&
            (reply.says != Says::kOther || replier.key().is_same(*base.text, *reply.text));
      }
      if (reply.text) offer_for_check(replier, asking.prompt, *reply.text);
      replies[asking.condition] = std::move(reply);
    }
    shortfalls.assign(troubles.begin(), troubles.end());
    Json settings = asker_.describe(record);
    settings.update(planner_.describe(record));
    record.set(kAnswering, std::move(settings));
    record.set(kKeyLength, replier.key().length());
    record.set(kReplies, std::move(replies));
    if (const auto response = logged_response(record)) {
      ReadReply logged{.text = without_thoughts(*response)};
      replier.key().read(without_thoughts(*response), logged);
      record.set(kLoggedReply, std::move(logged));
    }
  }

  void preview(const Record& record, Preview& shown) {
    const Question question(asker_, record);
    std::vector<SampleRequest> requests;
    for (const Asking& one : plan(record, question)) {
      if (one.prompt.empty() ||
          std::ranges::count(requests, one.prompt, &SampleRequest::prompt) > 0)
        continue;
      requests.push_back(question.request(one.prompt));
      if (!shown.prints()) continue;
      Json fields = {{"condition", one.condition}};
      fields.update(question.show(one.prompt));
      shown.print(record, fields);
    }
    if (!shown.prints())
      shown.add_responses(record, asker_.responder(), std::move(requests), question.examples());
  }

 private:
  // The base comes first.
  std::vector<Asking> plan(const Record& record, const Question& question) {
    std::vector<Asking> askings = {{kBaseCondition, question.prompt(std::nullopt)}};
    const InterventionPlan all =
        planner_.plan(record, {}, std::bind_front(&Question::fits, &question));
    for (const PlannedCondition& planned : all.conditions) {
      Asking asking{.condition = planned.condition.name(),
                    .reply = {.unmeasured = planned.unbuilt}};
      if (!planned.statements.empty()) {
        asking.prompt = question.prompt(all.statements[planned.statements.front()].statement.text);
        asking.reply = {.passages = planned.parts,
                        .dropped = planned.parts_total - planned.parts,
                        .holds_gold = planned.holds_gold,
                        .holds_counter = planned.holds_counter};
      } else if (planned.unbuilt.empty()) {
        if (!planned.condition.is_retrieval()) continue;
        asking.prompt = askings.front().prompt;  // The retriever found nothing.
      }
      askings.push_back(std::move(asking));
    }
    return askings;
  }

  // A check compares probabilities among answers, so it takes two.
  void offer_for_check(const Replier& replier, const std::string& prompt, const std::string& text) {
    if (!check_->is_needed()) return;
    const std::vector<std::string> answers = replier.key().scored_answers();
    const std::string rival =
        answers.empty() || answers.front() == text ? "unknown" : answers.front();
    if (rival == text) return;
    if (const auto request = replier.question().scoring(prompt, {text, rival}))
      check_->offer(*request);
  }

  Asker asker_;
  Planner planner_;
  Retrieves retrieves_;
  std::shared_ptr<PrecisionCheck> check_;
};

}  // namespace

RecordStream answer(RecordStream records, const Run& run, const ConditionList& conditions,
                    Retrieves retrieves) {
  const auto answerer = std::make_shared<Answerer>(run, conditions, std::move(retrieves));
  if (run.mode() == Run::Mode::kPreview) {
    return transform_records(
        std::move(records),
        [answerer, &shown = run.preview()](Record& record) { answerer->preview(record, shown); });
  }
  return change_records(std::move(records),
                        {.name = "answer",
                         .at_once = kAnsweredAtOnce,
                         .check = answerer->check(),
                         .check_field = &kRepliesCheck},
                        std::bind_front(&Answerer::answer, answerer));
}

}  // namespace kgprobe::rag
