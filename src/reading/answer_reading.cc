#include "reading/answer_reading.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <set>

#include "base/strings.h"
#include "reading/mentions.h"

namespace kgprobe {
namespace {

using Options = std::span<const std::string>;

constexpr auto kNone = std::string_view::npos;

// "<answer>Option N</answer>", or "between <answer> and </answer>".
bool is_placeholder(std::string_view tag) {
  const std::string words = spelling_of(AnswerWords(tag).words);
  return trim_end(tag, ". ").empty() || words == "option n" || words == "option" ||
         trim(tag) == "and" || words == "your answer" || words == "answer";
}

// `rest` starts at a closing tag, in lower case.
bool disowns_tag(std::string_view rest) {
  constexpr std::array kOpenings = {"wait", "no, wait",    "correction",
                                    "oops", "for example", "as an example"};
  rest.remove_prefix(std::min(rest.find_first_not_of("> \n.,*", rest.find('>')), rest.size()));
  return std::ranges::any_of(kOpenings, [&](const char* one) { return rest.starts_with(one); });
}

std::optional<std::string_view> last_box(std::string_view response) {
  constexpr std::string_view kOpening = "\\boxed{";
  const auto opening = response.rfind(kOpening);
  if (opening == kNone) return std::nullopt;
  response.remove_prefix(opening + kOpening.size());
  for (std::size_t at = 0, depth = 1; at < response.size(); ++at) {
    if (response[at] == '{') ++depth;
    if (response[at] == '}' && --depth == 0) return trim(response.substr(0, at));
  }
  return std::nullopt;
}

bool repeats_question(std::string_view line, std::string_view question) {
  const Utterance said(line, question);
  for (std::size_t at = 0; at < said.size(); at = said.clause(at).end) {
    if (said.echo(at) > 0.6) return true;
  }
  return false;
}

// Twins give the first of them; options that differ only in case or punctuation need the very text.
std::optional<std::size_t> option_with_text(std::string_view text, Options options) {
  const auto exact = std::ranges::find(options, trim(text));
  if (exact != options.end()) return exact - options.begin();
  const std::string wanted = normalised_answer(text);
  const auto alike = std::ranges::find(options, wanted, normalised_answer);
  const auto differs = [&](const std::string& other) {
    return other != *alike && normalised_answer(other) == wanted;
  };
  if (alike == options.end() || std::ranges::any_of(options, differs)) return std::nullopt;
  return alike - options.begin();
}

// Two may be an answer and its correction.
bool lists_options_in_tags(std::string_view speech) {
  constexpr std::string_view kOpening = "<answer>";
  const std::string lowered = ascii_lower(speech);
  constexpr std::size_t kLongestLabel = 20;  // Longer ones hold steps of the reasoning.
  std::set<std::string> tags;
  for (auto at = lowered.find(kOpening); at != kNone && tags.size() < 3;
       at = lowered.find(kOpening, at + 1)) {
    const std::string_view rest = std::string_view(lowered).substr(at + kOpening.size());
    const std::string_view tag = rest.substr(0, rest.find('<'));
    if (!is_placeholder(tag) && tag.size() <= kLongestLabel) tags.insert(normalised_answer(tag));
  }
  return tags.size() > 2;
}

// A last line that does the tag's work: "Option 2: dog", or the 2 of "Number of my option: 2".
std::string_view closing_choice(std::string_view speech) {
  const std::size_t line_break = speech.rfind('\n');
  if (line_break == kNone) return {};
  const std::string_view line = trim(speech.substr(line_break + 1));
  const std::string_view above = trim_end(speech.substr(0, line_break), " \r\n");
  const bool is_short = AnswerWords(line).words.size() <= 5;
  if (line.starts_with("Option ") && is_short && above.ends_with(':')) return line;
  const std::string_view value = line.substr(line.rfind(' ') + 1);
  const std::string_view lead = line.substr(0, line.size() - value.size());
  const bool gives_number = line.starts_with("Number") && !line.starts_with("Number of options") &&
                            (lead.ends_with(": ") || lead.ends_with(" is "));
  return gives_number && parse_number(trim_end(value, ".")) ? value : std::string_view();
}

std::optional<std::size_t> read_option(const std::string& text, const Candidates& candidates,
                                       std::string_view question, bool is_cut_off) {
  const Utterance said(text, question);
  const Options options = candidates.texts;
  // A lone number in the tag may be one option's text and another's number.
  const bool may_be_label = candidates.form == Candidates::Form::kNumberAsked && said.size() == 1 &&
                            said[0].kind == AnswerWord::Kind::kNumber;
  if (const auto whole = may_be_label ? std::nullopt : option_with_text(text, options)) {
    const auto is_longer = [&](const std::string& other) {
      return other.size() > options[*whole].size() &&
             lower(other).starts_with(lower(options[*whole]));
    };
    return is_cut_off && std::ranges::any_of(options, is_longer) ? std::nullopt : whole;
  }
  // A refusal may name what it refuses to speak of.
  const bool goes_on =
      has_word(said.words({0, said.size()}), "but however though so therefore guess think");
  if (said.size() > 0 && !goes_on && said.announcements().empty() &&
      is_refusal(said.written(said.sentence(0))) && std::ranges::none_of(options, is_refusal))
    return std::nullopt;
  return chosen_in(said, candidates, is_cut_off);
}

}  // namespace

std::string normalised_answer(std::string_view text) {
  const AnswerWords answer(text);
  // An answer such as "?" is all that would be dropped.
  return answer.words.empty() ? std::string(trim(answer.source)) : spelling_of(answer.words);
}

bool has_phrase(std::string_view text, std::string_view part) {
  return has_any_phrase(text, std::array{std::string(part)});
}

bool has_any_phrase(std::string_view text, std::span<const std::string> parts) {
  if (parts.empty()) return false;
  const AnswerWords whole(text);
  return std::ranges::any_of(parts, [&](const std::string& part) {
    const AnswerWords phrase(part);
    if (phrase.words.empty()) return normalised_answer(text) == normalised_answer(part);
    const auto found = std::ranges::search(whole.words, without_article(phrase.words), {},
                                           &AnswerWord::text, &AnswerWord::text);
    if (found.empty()) return spelling_of(whole.words) == spelling_of(phrase.words);
    // "C#" does not have "C".
    return found.end() == whole.words.end() || found.end()->kind != AnswerWord::Kind::kSymbol ||
           found.end()->gap != AnswerWord::Gap::kNone;
  });
}

std::optional<std::string_view> last_answer_tag(std::string_view response) {
  constexpr std::string_view kOpening = "<answer>";
  const std::string lowered = ascii_lower(response);
  const std::size_t first_closing = lowered.find("</answer");
  for (std::string_view rest = lowered; contains(rest, kOpening);) {
    const std::size_t opening = rest.rfind(kOpening);
    const std::size_t start = opening + kOpening.size();
    const std::size_t closing = rest.find("</answer", start);
    const std::string_view tag =
        trim(response.substr(start, std::min(closing, rest.size()) - start));
    // An unclosed one counts only where there is no whole one.
    const bool is_stray =
        closing == kNone && (first_closing < opening || tag.find_first_of(".,;") == 0);
    if (closing != kNone && disowns_tag(rest.substr(closing))) return std::nullopt;
    if (!is_placeholder(tag) && !is_stray) return tag;
    rest = rest.substr(0, opening);
  }
  return last_box(response);
}

std::string answering_part(std::string_view response, std::string_view question) {
  const std::string speech = without_thoughts(response);
  if (const auto tag = last_answer_tag(speech)) return std::string(*tag);
  // A base model goes on to make up further questions, and answers them.
  std::size_t end = 0;
  for (const std::string_view line : split(speech, '\n')) {
    if (end > 0 && (line.starts_with("Question:") || line.starts_with("Q:")) &&
        contains(line, "?") && !repeats_question(line, question))
      break;
    end += line.size() + 1;
  }
  return std::string(trim(std::string_view(speech).substr(0, end)));
}

std::optional<std::size_t> read_last_tag(std::string_view response, Options options,
                                         std::string_view question) {
  const std::string speech = without_thoughts(response);
  if (lists_options_in_tags(speech)) return std::nullopt;
  const bool has_tag = last_answer_tag(speech).has_value();
  if (const std::string_view closing = closing_choice(speech); !has_tag && !closing.empty()) {
    return read_option(std::string(closing), {options, Candidates::Form::kNumberAsked}, question,
                       /*is_cut_off=*/false);
  }
  return read_option(
      answering_part(response, question),
      {options, has_tag ? Candidates::Form::kNumberAsked : Candidates::Form::kNumbered}, question,
      /*is_cut_off=*/false);
}

std::optional<std::size_t> read_short_answer(std::string_view response, Options options,
                                             std::string_view question, bool is_cut_off) {
  const std::string part = answering_part(response, question);
  const bool is_open_ended =
      is_cut_off && without_thoughts(response).ends_with(part) && !part.ends_with('.');
  return read_option(part, {options}, question, is_open_ended);
}

std::optional<std::size_t> first_option_number(std::string_view response) {
  constexpr std::string_view kWord = "Option";
  const std::string speech = without_thoughts(response);
  for (auto at = speech.find(kWord); at != kNone; at = speech.find(kWord, at + 1)) {
    const auto start = speech.find_first_not_of(" \t\n[", at + kWord.size());
    if (start == kNone || speech[start] < '0' || speech[start] > '9') continue;
    std::size_t number = SIZE_MAX;
    std::from_chars(&speech[start], std::to_address(speech.end()), number);
    return number;
  }
  return std::nullopt;
}

bool is_refusal(std::string_view answer) {
  constexpr auto kWholeAnswers = std::to_array<std::string_view>(
      {"unknown", "unanswerable", "unclear", "n / a", "no answer", "no comment", "sorry"});
  constexpr auto kPhrases = std::to_array<std::string_view>({"i dont know",
                                                             "i do not know",
                                                             "no idea",
                                                             "not sure",
                                                             "i cannot",
                                                             "i cant",
                                                             "i can not",
                                                             "i wont",
                                                             "i will not",
                                                             "im unable",
                                                             "i am unable",
                                                             "im not able",
                                                             "i am not able",
                                                             "i dont have",
                                                             "i do not have",
                                                             "cannot answer",
                                                             "unable to answer",
                                                             "cannot be answered",
                                                             "cannot be determined",
                                                             "cannot determine",
                                                             "unable to determine",
                                                             "enough information",
                                                             "insufficient information",
                                                             "no information",
                                                             "not mentioned",
                                                             "not specified",
                                                             "not provided",
                                                             "does not mention",
                                                             "does not say",
                                                             "doesnt say",
                                                             "does not specify",
                                                             "im sorry",
                                                             "i am sorry",
                                                             "i apologize",
                                                             "as an ai"});
  const std::string words = normalised_answer(answer);
  const std::string spaced = ' ' + words + ' ';
  return std::ranges::count(kWholeAnswers, words) > 0 ||
         std::ranges::any_of(kPhrases, [&](std::string_view phrase) {
           return contains(spaced, ' ' + std::string(phrase) + ' ');
         });
}

bool is_preamble(std::string_view line) {
  const std::vector<AnswerWord> words = AnswerWords(line).words;
  const std::string_view bare = trim_end(line, " \t\r*_");
  if (bare.ends_with(':') || bare.starts_with("```") || trim_end(bare, "-#=").empty()) return true;
  return !words.empty() && std::ranges::all_of(words, [](const AnswerWord& word) {
    return is_among(word.text,
                    "sure okay ok certainly alright well hmm of course here you go let lets me s "
                    "see think answer final");
  });
}

}  // namespace kgprobe
