#include <fmt/format.h>

#include <algorithm>

#include "base/random.h"
#include "base/strings.h"
#include "graph/lexicon.h"
#include "reading/answer_reading.h"
#include "reading/answer_words.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/stages.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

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

bool has_capital(std::string_view text) { return lower(text) != text; }

// So that neither a first capital nor a full stop marks the right one. "U.S.", "iPhone" and "x < 2"
// stay as they are.
std::string in_one_style(std::string_view option) {
  option = trim(option);
  const std::string_view last = option.substr(option.rfind(' ') + 1);
  if (option.size() > 1 && std::ranges::count(last, '.') == 1 && last.ends_with('.') &&
      !is_among(last, "Jr. Sr. Inc. Ltd. Co."))
    option.remove_suffix(1);
  const std::string_view first = option.substr(0, option.find(' '));
  const bool is_notation = has_capital(first) ||
                           first.find_first_of("0123456789/^=<>(") < first.size() ||
                           (character_count(first) == 1 && (first != "a" || first == option));
  return is_notation ? std::string(option) : capitalise(option);
}

// Beside "Jane Austen", a writer's "george eliot" would stand out.
std::string cased_like(const std::string& right, const std::string& line) {
  const auto is_titled = [](std::string_view word) {
    return has_capital(word) || is_stop_word(word);
  };
  if (has_capital(line) || !contains(right, " ") ||
      !std::ranges::all_of(split(right, ' '), is_titled))
    return line;
  Texts words;
  for (const std::string_view word : split(line, ' '))
    words.push_back(is_stop_word(word) ? std::string(word) : capitalise(word));
  return join(words, " ");
}

// "Paris, France" is no distractor for "Paris".
bool overlaps(const std::string& line, const Texts& answers) {
  return std::ranges::any_of(answers, [&](const std::string& answer) {
    return has_phrase(line, answer) || has_phrase(answer, line);
  });
}

Texts own_distractors(const Record& record, const Texts& answers) {
  Texts own = record.strings(record["distractors"], "distractors");
  for (const std::string& one : own) {
    if (trim(one).empty() ||
        std::ranges::count(answers, normalised_answer(one), normalised_answer) > 0) {
      record.reject(
          fmt::format("the distractor \"{}\" is empty or an accepted answer; replace it", one));
    }
  }
  return own;
}

Texts written_distractors(const Record& record, Writer& writer, MeaningCheck& check,
                          std::size_t count, Writing& distraction) {
  const Texts answers = record.accepted_answers();
  Texts choices;
  std::size_t refuted = 0;
  const auto accept = [&](const std::string& line) {
    if (overlaps(line, answers) || overlaps(line, choices) || is_refusal(line) ||
        AnswerWords(line).words.empty())
      return false;
    if (!check.is_wrong_answer(record.question(), answers, line)) {
      ++refuted;
      return false;
    }
    choices.push_back(cased_like(answers.front(), line));
    return true;
  };
  const std::size_t rejected = writer.collect(prompt_for(record.question(), answers.front()), count,
                                              12 + (answers.front().size() / 2), accept);
  distraction = {writer.name(), check.name(), rejected, refuted, count - choices.size()};
  return choices;
}

void add_choices(Record& record, Writer& writer, MeaningCheck& check, std::size_t count,
                 Shortfalls& shortfalls) {
  const Texts answers = record.accepted_answers();
  if (answers.empty()) record.reject("wrong choices need a right one; give the question `answers`");
  const std::string polarity = normalised_answer(answers.front());
  Writing distraction;
  Texts choices;
  if (!record["distractors"].empty()) {
    choices = own_distractors(record, answers);
  } else if (polarity == "yes" || polarity == "no") {
    choices = {polarity == "yes" ? "no" : "yes", "maybe"};
    choices.resize(std::min(count, choices.size()));
  } else {
    choices = written_distractors(record, writer, check, count, distraction);
    if (check.name().is_null())
      shortfalls.emplace_back(
          "with no judge and no embedder, only the distractors' words were checked");
    if (choices.size() < count)
      shortfalls.push_back(
          fmt::format("the writer found {} of {} distractors", choices.size(), count));
  }
  for (const char* field : {"choices", "answer", "twins"}) record.fields.erase(field);
  record.set(kDistraction, std::move(distraction));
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

RecordChange distract(const std::shared_ptr<Writer>& writer,
                      const std::shared_ptr<MeaningCheck>& check, std::size_t count) {
  return [writer, check, count](Record& record, Shortfalls& shortfalls) {
    if (!record.has("choices") || record.has(kDistraction))
      add_choices(record, *writer, *check, count, shortfalls);
  };
}

}  // namespace kgprobe
