#include "kgprobe/kscope/distract.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/random.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/kscope/answer_reading.h"
#include "kgprobe/kscope/question.h"
#include "kscope/stage_stream.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kDistractedAtOnce = 48;

std::string prompt_for(const std::string& question, const std::string& answer) {
  return fmt::format(
      "Give a wrong answer that is plausible, and of the same kind as the right one.\n\n"
      "Question: Which river flows through Vienna?\nRight answer: Danube\nWrong answer: Rhine\n\n"
      "Question: In which year did the Berlin Wall fall?\nRight answer: 1989\nWrong answer: "
      "1986\n\n"
      "Question: Who painted The Night Watch?\nRight answer: Rembrandt\nWrong answer: Frans "
      "Hals\n\n"
      "Question: {}\nRight answer: {}\nWrong answer:",
      question, answer);
}

// So that neither case nor a full stop marks the right one.
std::string in_one_style(std::string_view option) {
  return capitalise(lower(option.size() > 1 ? trim_end(trim(option), ".") : option));
}

// "Paris, France" is no distractor for "Paris".
bool overlaps(const std::string& line, const Texts& answers) {
  return std::ranges::any_of(answers, [&](const std::string& answer) {
    return has_phrase(line, answer) || has_phrase(answer, line);
  });
}

Texts own_distractors(const Record& record, const Texts& answers) {
  Texts own = record.strings(record.fields.at("distractors"), "distractors");
  for (const std::string& one : own) {
    if (trim(one).empty() ||
        std::ranges::count(answers, normalised_answer(one), normalised_answer) > 0) {
      record.reject(
          fmt::format("the distractor \"{}\" is empty or an accepted answer; replace it", one));
    }
  }
  return own;
}

void add_choices(Record& record, Writer& writer, std::size_t count, Shortfalls& shortfalls) {
  const Texts answers = accepted_answers(record);
  const std::string polarity = normalised_answer(answers.front());
  Json distraction = {{"writer", nullptr}, {"rejected", 0}, {"missing", 0}};
  Texts choices;
  if (!member(record.fields, "distractors").empty()) {
    choices = own_distractors(record, answers);
  } else if (polarity == "yes" || polarity == "no") {
    choices = {polarity == "yes" ? "no" : "yes", "maybe"};
    choices.resize(std::min(count, choices.size()));
  } else {
    const auto accept = [&](const std::string& line) {
      const bool is_new = !overlaps(line, answers) && !overlaps(line, choices) &&
                          !is_refusal(line) && !in_one_style(line).empty();
      if (is_new) choices.push_back(line);
      return is_new;
    };
    distraction["rejected"] = writer.collect(prompt_for(record.question(), answers.front()), count,
                                             12 + (answers.front().size() / 2), accept);
    distraction.update({{"writer", writer.name()}, {"missing", count - choices.size()}});
    if (choices.size() < count)
      shortfalls.push_back(
          fmt::format("the writer found {} of {} distractors", choices.size(), count));
  }
  for (const char* field : {"choices", "answer", "twins"}) record.fields.erase(field);
  record.set("distraction", std::move(distraction));
  if (choices.empty()) return;

  choices.push_back(answers.front());
  std::ranges::transform(choices, choices.begin(), in_one_style);
  const std::string right = choices.back();
  Random(Hasher().add(writer.seed()).add(record.id()).finish().low).shuffle(choices);
  record.fields.update({{"choices", choices},
                        {"answer", std::ranges::find(choices, right) - choices.begin()},
                        {"twins", find_twins(choices)}});
}

}  // namespace

RecordStream distract(RecordStream input, const std::shared_ptr<Writer>& writer,
                      std::size_t count) {
  const auto change = [writer, count](Record& record, Shortfalls& shortfalls) {
    if (!record.has("choices") || record.has("distraction"))
      add_choices(record, *writer, count, shortfalls);
  };
  return run_stage(std::move(input),
                   {"distract", kDistractedAtOnce, [writer] { writer->log_totals(); }}, change);
}

}  // namespace kgprobe
