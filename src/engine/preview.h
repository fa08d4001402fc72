#pragma once

#include <map>
#include <set>

#include "base/output_file.h"
#include "dataset/record.h"
#include "model/responder.h"
#include "model/runtime.h"

namespace kgprobe {

/// What a run would put to one model. It is printed, or else counted, with a seeded sample of the
/// questions kept for a trial.
class Preview {
 public:
  struct Count {
    std::size_t total = 0;
    std::size_t cached = 0;
    bool is_exact = true;
    std::size_t sure = 0;  ///< Of the new ones, without those that a tolerance may yet draw.
    std::size_t sure_tokens = 0;
  };
  struct Question {
    Record record;
    std::vector<ScoreRequest> prompts{};
    std::vector<SampleRequest> responses{};
  };

  /// With no file, it counts.
  Preview(Runtime& runtime, OutputFile* printed) : runtime_(&runtime), printed_(printed) {}

  bool prints() const { return printed_ != nullptr; }
  void print(const Record& record, const Json& fields) const;

  /// Of a prompt for a reply. A server has no encoder here, and is sent the examples as turns.
  static Json describe(const std::string& prompt, const RequestEncoder* encoder,
                       const std::vector<Example>& examples);

  /// Returns false, and does nothing, if the same request came before. It may be scored only
  /// should its choice have a rank that is asked for, or should a tolerance draw it.
  bool add_prompt(const Record& record, const ScoreRequest& request, bool is_certain = true,
                  bool is_drawn = true);
  /// `may_stop_early` if a run need not draw them all.
  void add_responses(const Record& record, Responder& responder,
                     std::vector<SampleRequest> requests, const std::vector<Example>& examples,
                     bool may_stop_early = false);
  /// A stage has yet to change a question that others then ask.
  void add_pending(const std::string& stage) {
    pending_.insert(stage);
    note_stand_in();
  }
  /// Some requests are not those that the run will make.
  void note_stand_in() { prompts_.is_exact = responses_.is_exact = false; }

  const Count& prompts() const { return prompts_; }
  const Count& responses() const { return responses_; }
  const std::set<std::string>& pending() const { return pending_; }
  const std::map<Hash128, Question>& sample() const { return sample_; }

 private:
  /// Null if it is not in the sample.
  Question* sampled(const Record& record);

  Runtime* runtime_;
  OutputFile* printed_;
  std::set<Hash128> seen_;
  Count prompts_;
  Count responses_;
  std::set<std::string> pending_;
  std::map<Hash128, Question> sample_;
};

}  // namespace kgprobe
