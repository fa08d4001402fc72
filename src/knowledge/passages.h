#pragma once

#include <functional>
#include <map>

#include "dataset/record.h"

namespace kgprobe {

struct RankedPassage {
  std::string id{};     ///< Its own; may be empty.
  std::string title{};  ///< May be empty.
  std::string text{};
  std::string line{};  ///< As a prompt shows it: the text, after its title unless it names that.
  bool is_marked = false;  ///< As gold or as not gold, by the file.
  bool is_gold = false;    ///< By that mark, or else because it states an accepted answer.
  bool states_answer = false;
  bool states_counter = false;
};

/// Best first.
using Ranked = std::vector<RankedPassage>;
/// By retriever.
using Passages = std::map<std::string, Ranked>;

/// The gold context counts as a retriever of this name, with one passage. Any other context's name
/// follows it, as in "context-noisy".
constexpr const char* kContextRetriever = "context";
bool is_context_name(const Record& record, const std::string& retriever);

bool has_passages(const Record& record);
/// From its `passages` and its contexts. Only the file's own marks are set.
Passages read_passages(const Record& record);
/// Finds the record's answers and counter answers in them, which takes far longer.
void find_answers(std::span<RankedPassage> passages, const Record& record);

std::vector<std::string> counter_answers(const Record& record);
/// Any passage may have such a word, so that tells nothing.
bool is_yes_or_no(std::string_view answer);

/// Whether the knowledge prompt with that text is within the model's window.
using FitsWindow = std::function<bool(const std::string&)>;
/// A line each.
std::string joined_lines(std::span<const RankedPassage> passages);
/// The greatest count up to `most` that fits, where any smaller one fits too; 0 if none from 1
/// does.
std::size_t most_that_fit(std::size_t most, const std::function<bool(std::size_t)>& fits);

}  // namespace kgprobe
