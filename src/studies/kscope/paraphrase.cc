#include <fmt/format.h>

#include <algorithm>

#include "reading/answer_reading.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/stages.h"

namespace kgprobe {
namespace {

constexpr std::string_view kExampleQuestion = "Does daily exercise lower blood pressure?";
constexpr std::string_view kExampleWording = "Is blood pressure reduced by exercising every day?";

void write_wordings(Record& record, Writer& writer, MeaningCheck& check, std::size_t wanted,
                    Shortfalls& shortfalls) {
  const std::string question = record.question();
  const std::vector<std::string> answers = record.accepted_answers();
  std::vector<std::string> wordings = {question};
  std::size_t refuted = 0;
  const auto accept = [&](const std::string& line) {
    const std::string words = normalised_answer(line);
    const auto gives_away = [&](const std::string& answer) {
      return has_phrase(line, answer) && !has_phrase(question, answer);
    };
    if (std::ranges::count(wordings, words, normalised_answer) > 0 ||
        std::ranges::any_of(answers, gives_away) || words == normalised_answer(kExampleQuestion) ||
        words == normalised_answer(kExampleWording) ||
        (is_refusal(line) && !is_refusal(question))) {
      return false;
    }
    if (!check.keeps_meaning(question, line)) {
      ++refuted;
      return false;
    }
    wordings.push_back(line);
    return true;
  };
  const std::size_t rejected = writer.collect(
      fmt::format(
          "Reword the question so that it asks exactly the same thing. Do not answer it.\n\n"
          "Question: {}\nReworded: {}\n\nQuestion: {}\nReworded:",
          kExampleQuestion, kExampleWording, question),
      wanted - 1, 32 + (question.size() / 2), accept);
  if (wordings.size() < wanted)
    shortfalls.push_back(fmt::format("the writer found fewer than {} wordings", wanted));
  if (check.name().is_null())
    shortfalls.emplace_back("with no judge and no embedder, only the wordings' words were checked");
  record.set("paraphrases", wordings);
  record.set(kParaphrasing,
             {writer.name(), check.name(), rejected, refuted, wanted - wordings.size()});
}

}  // namespace

RecordChange paraphrase(const std::shared_ptr<Writer>& writer,
                        const std::shared_ptr<MeaningCheck>& check, std::size_t wordings) {
  return [writer, check, wordings](Record& record, Shortfalls& shortfalls) {
    const bool has_own = read_wordings(record).size() > 1 && !record.has(kParaphrasing);
    if (has_own) {
      record.fields["paraphrases"] = read_wordings(record);
    } else if (wordings == 1) {
      record.set("paraphrases", Json::array({record.question()}));
    } else {
      write_wordings(record, *writer, *check, wordings, shortfalls);
    }
  };
}

}  // namespace kgprobe
