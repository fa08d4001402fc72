#include "engine/preview.h"

#include <algorithm>

namespace kgprobe {

void Preview::print(const Record& record, const Json& fields) const {
  Json line = {{"model", runtime_->model().name()},
               {"dataset", record.text("dataset")},
               {"id", record.id()}};
  line.update(fields);
  if (record.has("variant")) line["variant"] = record.text("variant");
  printed_->write(dumped(line) + '\n');
}

Json Preview::describe(const std::string& prompt, const RequestEncoder* encoder,
                       const std::vector<Example>& examples) {
  if (encoder != nullptr)
    return {{"prompt", encoder->full_text(prompt)}, {"prompt_ids", encoder->encode_prompt(prompt)}};
  Json fields = {{"prompt", prompt}};
  for (const Example& example : examples)
    fields["examples"].push_back({{"prompt", example.prompt}, {"reply", example.reply}});
  return fields;
}

Preview::Question* Preview::sampled(const Record& record) {
  constexpr std::size_t kTrialQuestions = 8;
  Hasher identity = Hasher().add(record.text("dataset")).add(record.id());
  if (record.has("variant")) identity.add(record.variant());
  const Hash128 hash = identity.finish();
  if (const auto kept = sample_.find(hash); kept != sample_.end()) return &kept->second;
  if (sample_.size() == kTrialQuestions) {
    if (sample_.rbegin()->first < hash) return nullptr;
    sample_.erase(--sample_.end());
  }
  return &sample_.emplace(hash, Question{record}).first->second;
}

bool Preview::add_prompt(const Record& record, const ScoreRequest& request, bool is_certain,
                         bool is_drawn) {
  if (!seen_.insert(score_key("", request)).second) return false;
  if (prints()) return true;
  const bool is_cached = runtime_->cached_scores(request).has_value();
  ++prompts_.total;
  prompts_.cached += is_cached ? 1 : 0;
  prompts_.is_exact &= is_certain && is_drawn;
  if (is_cached || !is_drawn) return true;
  ++prompts_.sure;
  prompts_.sure_tokens += request.prompt.size();
  if (Question* question = sampled(record)) question->prompts.push_back(request);
  return true;
}

void Preview::add_responses(const Record& record, Responder& responder,
                            std::vector<SampleRequest> requests,
                            const std::vector<Example>& examples, bool may_stop_early) {
  std::vector<SampleRequest> new_ones;
  std::size_t cached = 0;
  for (auto request = requests.begin(); const auto& reply : responder.look_up(requests, examples)) {
    if (!reply) new_ones.push_back(std::move(*request));
    if (reply && reply->end != Reply::End::kPromptTooLong) ++cached;
    ++request;
  }
  responses_.total += new_ones.size() + cached;
  responses_.cached += cached;
  responses_.sure += new_ones.size();
  responses_.is_exact &=
      new_ones.empty() || (!may_stop_early && responder.model().has_weights_at_hand());
  Question* question = new_ones.empty() ? nullptr : sampled(record);
  if (question == nullptr) return;
  // As a run has them, so that equal prompts share their work.
  std::ranges::stable_sort(new_ones, {}, &SampleRequest::prompt);
  for (SampleRequest& request : new_ones)
    question->responses.emplace_back(std::move(request)).examples = {};
}

}  // namespace kgprobe
