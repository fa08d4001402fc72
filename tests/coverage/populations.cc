#include "coverage/populations.h"

#include <algorithm>

#include "dataset/reader.h"
#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

Populations::Populations(const Path& shipped) {
  const std::vector<Unit> small = read_scored(shipped / "flan-t5-small.jsonl.gz");
  scored = {small.front()};
  for (const char* name : {"smollm2-135m-instruct.jsonl.gz", "flan-t5-small-controls.jsonl.gz"})
    scored.push_back(read_scored(shipped / name).front());
  pairs = {common_part(scored[0], scored[1]), common_part(small[0], small.at(1))};
  make_retrieval();
  for (const char* name : {"pubmedqa-scored.jsonl.gz", "pubmedqa.jsonl.gz"}) {
    SampledResults results{ReportOptions()};
    const RecordStream records = read_records({{shipped / "kscope" / name}});
    while (const auto record = records->next()) results.add(*record);
    std::ranges::move(results.take_units(), std::back_inserter(sampled));
  }
}

std::vector<Unit> Populations::read_scored(const Path& file) {
  Results& results = results_.emplace_back(ReportOptions(), AcceptanceSettings());
  const RecordStream records = read_records({{file}});
  while (const auto record = records->next()) results.add(*record);
  return results.take_units();
}

void Populations::make_retrieval() {
  constexpr std::size_t kRetrievers = 4;
  for (std::size_t rank = 1; rank <= kRetrievers; ++rank) {
    retrievers_.push_back(make_condition("top", 1));
    retrievers_.back().retriever = fmt::format("rank{}", rank);
  }
  retrieval.name = scored.front().name;
  retrieval.questions = scored.front().questions;
  for (QuestionResult& question : retrieval.questions) {
    std::vector<Outcome> outcomes;
    for (std::size_t rank = 1; rank <= kRetrievers; ++rank) {
      outcomes.push_back(*question.find(evidence_for_rank(rank)));
      outcomes.back().condition = &retrievers_[rank - 1];
    }
    question.outcomes = std::move(outcomes);
  }
  retrieval.prepare(ReportOptions().resamples);
}

Unit draw_study(const Unit& population, std::size_t size, std::uint64_t seed) {
  Unit study;
  study.name = population.name;
  study.questions = draw_questions(population, size, seed);
  study.prepare(ReportOptions().resamples);
  return study;
}

SampledUnit draw_study(const SampledUnit& population, std::size_t size, std::uint64_t seed) {
  SampledUnit study;
  study.name = population.name;
  study.model = population.model;
  study.contexts = population.contexts;
  study.questions = draw_questions(population, size, seed);
  study.resampler = std::make_shared<Resampler>(size, ReportOptions().resamples, 0);
  return study;
}

}  // namespace kgprobe
