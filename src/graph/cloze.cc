#include "graph/cloze.h"

#include <algorithm>
#include <optional>

#include "base/strings.h"

namespace kgprobe {
namespace {

constexpr auto kNoPlace = std::string_view::npos;

struct Span {
  std::size_t start = 0;
  std::size_t length = 0;
};

// Only the last sentence counts. There is no word boundary on the left, as in QA-GNN.
std::optional<Span> find_question_word(std::string_view text) {
  const std::string lowered = ascii_lower(text);
  const std::size_t last_sentence = trim_end(lowered, ". ").rfind('.') + 1;
  std::optional<Span> leftmost;
  for (const std::string word : {"which", "what", "where", "when", "how", "who", "why"}) {
    if (word == "who" && contains(text, "people who")) continue;
    const auto followed_by = [&](char mark) { return lowered.find(word + mark, last_sentence); };
    if (followed_by('?') != kNoPlace) return Span{.start = followed_by('?'), .length = word.size()};
    const std::size_t start = std::min(followed_by(' '), followed_by(','));
    if (start != kNoPlace && (!leftmost || start < leftmost->start)) {
      leftmost = {.start = start, .length = word.size()};
    }
  }
  return leftmost;
}

std::string blank_out(std::string_view question, Span word) {
  // QA-GNN keeps the untrimmed position, which garbles a question that starts with a space.
  std::string text(trim(question));
  word.start -= trim(question).data() - question.data();
  if (text.ends_with('?')) text.back() = '.';
  text.replace(word.start, word.length, "___");
  return replace_all(replace_all(text, "___ of the following", "___"), "___ of these", "___");
}

std::string blank_without_question_word(const std::string& text) {
  for (const auto& [phrase, blank] :
       {std::pair{" them called?", " ___."}, std::pair{" meaning he was not?", " he was not ___."},
        std::pair{" one of these?", " ___."}}) {
    if (contains(text, phrase)) return replace_all(text, phrase, blank);
  }
  if (!text.ends_with('.') && !text.ends_with('?')) return text + " ___";
  return replace_all(replace_all(text, " this ", " ___ "), " this?", " ___ ");
}

}  // namespace

std::string make_cloze(std::string_view question) {
  std::string text = replace_all(question, "What's", "What is");
  text = replace_all(replace_all(text, "whats", "what"), "U.S.", "US");
  const auto word = find_question_word(text);
  text = word ? blank_out(text, *word) : blank_without_question_word(text);
  return contains(text, "_") ? text : std::string(trim_end(trim(question), ".? ")) + " ___";
}

std::string fill_cloze(std::string_view cloze, std::string_view choice) {
  const bool opens_sentence = cloze.starts_with("___") || contains(cloze, ". ___");
  std::string filler = opens_sentence ? capitalise(choice) : lower(choice);
  if (!cloze.ends_with("___")) filler.resize(trim_end(filler, ".").size());

  std::string sentence;
  for (auto blank = cloze.find("__"); blank != kNoPlace; blank = cloze.find("__")) {
    sentence.append(cloze.substr(0, blank)).append(filler);
    cloze.remove_prefix(std::min(cloze.find_first_not_of('_', blank), cloze.size()));
  }
  return sentence.append(cloze);
}

}  // namespace kgprobe
