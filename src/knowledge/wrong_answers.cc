#include "knowledge/wrong_answers.h"

#include <fmt/format.h>

#include <ranges>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "knowledge/passages.h"
#include "reading/answer_words.h"

namespace kgprobe {
namespace {

// Enough that one is nearly always free of the right answer and absent from the passages.
constexpr std::size_t kCandidates = 20;

constexpr auto kSeries = std::to_array<std::string_view>(
    {kMonths, "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
     "one two three four five six seven eight nine ten eleven twelve"});

// It keeps the decimals, the commas and an ordinal's ending. A day of a month stays one.
std::string nearby_number(std::string_view written, Random& random) {
  const std::string_view digits = trim_end(written, "stndrh");
  const std::size_t point = digits.find('.');
  const std::size_t decimals = point == std::string_view::npos ? 0 : digits.size() - point - 1;
  const double scaled =
      parse_number(replace_all(replace_all(digits, ",", ""), ".", "")).value_or(1e18);
  if (scaled > 1e15) return "";
  const auto value = static_cast<std::uint64_t>(scaled);
  const bool is_year = digits.size() == 4 && decimals == 0 && value >= 1000 && value <= 2100;
  std::uint64_t unit = 1;  // So that 40,000 stays a round number.
  while (!is_year && value >= 100 * unit && value % (10 * unit) == 0) unit *= 10;
  const std::uint64_t step =
      unit * (1 + random.below(is_year ? 12 : std::max<std::uint64_t>(3, value / unit / 4)));
  const bool may_rise = value > 31 || value + step <= 28;
  const bool falls = step < value && (!may_rise || random.below(2) == 0);
  const std::uint64_t other = falls ? value - step : value + step;

  std::string text = fmt::format("{:0{}}", other, decimals + 1);
  std::size_t whole = text.size() - decimals;
  if (decimals > 0) text.insert(whole, ".");
  for (; contains(digits, ",") && whole > 3; whole -= 3) text.insert(whole - 3, ",");
  const std::string nth = ordinal(other);
  return digits.size() == written.size() ? text : text + nth.substr(nth.size() - 2);
}

// Empty for any other word than a number or a month.
std::string nearby_word(std::string_view written, Random& random) {
  if (starts_with_digit(written)) return nearby_number(written, random);
  for (const std::string_view series : kSeries) {
    if (!is_among(ascii_lower(written), series)) continue;
    const std::vector<std::string_view> words = split(series, ' ');
    const std::string other(words[random.below(words.size())]);
    return written == ascii_lower(written) ? other : capitalise(other);
  }
  return "";
}

// What a question asks for: a person, a place, a time or a thing, and the noun that says so.
std::pair<std::string, std::string> asked_for(std::string_view question) {
  const std::vector<PlacedWord> words = placed_words(question);
  const auto asking = std::ranges::find_if(
      words, [](auto& word) { return is_among(word.key, "who where when which what how why"); });
  if (asking == words.end()) return {"what", ""};
  if (!is_among(asking->key, "which what")) return {asking->key, ""};
  const auto noun = std::find_if(asking + 1, words.end(), [](const PlacedWord& word) {
    return !is_stop_word(word.key) && !is_among(word.key, "name type kind first last main") &&
           !word.key.ends_with("est");
  });
  const std::string focus = noun == words.end() ? "" : noun->key;
  if (is_among(focus,
               "capital city country state town county continent region island sea ocean river"))
    return {"where", focus};
  return {is_among(focus, "actor actress author president king queen singer player character")
              ? "who"
              : "what",
          focus};
}

// From the narrowest to the widest.
std::vector<std::string> kinds_of(std::span<const PlacedWord> core, std::string_view question) {
  const auto [role, focus] = asked_for(question);
  const bool is_name =
      std::ranges::all_of(core, [](auto& word) { return word.is_name || is_stop_word(word.key); });
  // Only Latin letters lose their accents, so a first byte tells the script.
  const int first = core.empty() ? 0 : static_cast<unsigned char>(core.front().key[0]);
  const std::string form = fmt::format("{} {} {}", role, is_name, first < 0x80 ? 0 : first / 8);
  return {fmt::format("{} {} {}", form, core.size() == 1, focus),
          fmt::format("{} {}", form, core.size() == 1), form};
}

}  // namespace

bool has_number(const std::string& answer) {
  return std::ranges::any_of(placed_words(answer), [](const PlacedWord& word) {
    return starts_with_digit(word.key) || is_among(word.key, kMonths);
  });
}

WrongAnswers nearby_numbers(const std::string& answer, const AnswerMentions& mentions,
                            Random& random) {
  const std::vector<PlacedWord> words =
      filtered(placed_words(answer), [&](auto& word) { return mentions.is_distinctive(word); });
  WrongAnswers all(words.empty() ? 0 : kCandidates);
  for (WrongAnswer& wrong : all) {
    std::size_t copied = 0;
    for (const PlacedWord& word : words) {
      const std::string other = nearby_word(written_in(answer, {&word, 1}), random);
      if (other.empty()) return {};
      wrong.text.append(answer, copied, word.begin - copied);
      wrong.text += wrong.by_word.emplace(word.key, other).first->second;
      copied = word.end;
    }
    wrong.text.append(answer, copied);
  }
  return all;
}

WrongAnswers graph_siblings(const std::string& answer, const Graph& graph, Random& random) {
  std::optional<ConceptId> own = graph.find(answer);
  if (!own) own = graph.find(replace_all(lower(answer), " ", "_"));
  if (!own) return {};
  const auto names_a_class = [&](const Edge& edge) {
    std::string relation = ascii_lower(graph.relation(edge.relation()));
    std::erase_if(relation, [](char one) { return !is_letter(one); });
    return is_among(relation, "isa instanceof type subclassof");
  };
  std::vector<Edge> edges = filtered(graph.edges(*own), std::not_fn(&Edge::is_inverse));
  if (std::ranges::any_of(edges, names_a_class)) edges = filtered(edges, names_a_class);
  WrongAnswers siblings;
  for (std::size_t tries = 0; tries < 5 * kCandidates && !edges.empty(); ++tries) {
    const Edge& up = edges[random.below(edges.size())];
    const std::span<const Edge> around = graph.edges(up.neighbour);
    const Edge& down = around[random.below(around.size())];
    if (down.label != up.label + 1 || down.neighbour == *own) continue;
    std::vector<std::string> words = mapped(split(graph.term(down.neighbour), '_'), [&](auto word) {
      return lower(answer) == answer ? std::string(word) : capitalise(word);
    });
    siblings.push_back({join(words, " ")});
  }
  return siblings;
}

AnswerPool::AnswerPool(RecordSource& questions) {
  constexpr std::size_t kLongest = 6;
  while (const auto record = questions.next()) {
    if (!record->has("answers")) continue;
    const std::string answer = record->accepted_answers().front();
    const std::vector<PlacedWord> words = placed_words(answer);
    const std::span<const PlacedWord> core = core_of(words);
    // A list, or a name with its gloss, would not read well in the place of one name.
    const bool is_plain = !has_number(answer) && !contains(answer, " and ") &&
                          answer.find_first_of(",(/+#") == std::string::npos;
    if (core.empty() || core.size() > kLongest || !is_plain || is_yes_or_no(answer)) continue;
    for (const std::string& key : kinds_of(core, record->question()))
      by_kind_[key].emplace_back(written_in(answer, core));
  }
  // The order of the questions then plays no part.
  for (std::vector<std::string>& answers : by_kind_ | std::views::values) {
    std::ranges::sort(answers);
    answers.erase(std::ranges::unique(answers).begin(), answers.end());
  }
}

WrongAnswers AnswerPool::like(const std::string& answer, const std::string& question,
                              Random& random) const {
  const std::vector<PlacedWord> words = placed_words(answer);
  WrongAnswers found;
  for (const std::string& key : kinds_of(core_of(words), question)) {
    const auto same = by_kind_.find(key);
    if (same == by_kind_.end()) continue;
    const std::vector<std::string>& answers = same->second;
    const std::size_t first = random.below(answers.size());
    for (std::size_t i = 0; i < std::min(kCandidates, answers.size()); ++i)
      found.push_back({answers[(first + i) % answers.size()]});
  }
  return found;
}

}  // namespace kgprobe
