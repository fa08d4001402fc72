#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Finds the answer in a response, be it a probed model's, a writer's or a judge's. Options are as
// they were shown, and results count from 0. Nothing is ever read from a thought.
namespace kgprobe {

/// What a model said outside its thoughts. One may lack its opening tag, or its closing one.
std::string without_thoughts(std::string_view response);

/// The same for answers that differ only in case, accents, punctuation, a leading article, or how a
/// number is written. Signs, symbols and decimal points stay.
std::string normalised_answer(std::string_view text);
/// Whether the words of `part` come together in `text`, once both are normalised.
bool has_phrase(std::string_view text, std::string_view part);
bool has_any_phrase(std::string_view text, std::span<const std::string> parts);

/// What the last <answer> tag or else \boxed{} holds, unless it only repeats the prompt's form.
std::optional<std::string_view> last_answer_tag(std::string_view response);

/// For numbered options: the one that the last tag names, or with no tag the one that the response
/// gives as its answer. Nothing for none, several or a near miss.
std::optional<std::size_t> read_last_tag(std::string_view response,
                                         std::span<const std::string> options,
                                         std::string_view question = {});
/// The same for options that have no numbers. A response that was cut off is read only if it got
/// past its answer.
std::optional<std::size_t> read_short_answer(std::string_view response,
                                             std::span<const std::string> options,
                                             std::string_view question = {},
                                             bool is_cut_off = false);
/// The authors' reading: the number after the first "Option" that has one, counted from 1.
std::optional<std::size_t> first_option_number(std::string_view response);

struct OpenAnswer {
  std::string text;  ///< The part of the response that gives it.
  std::string gist;  ///< The same for wrong answers that name the same thing.
  bool is_correct = false;
  bool is_marked = false;   ///< By a tag, or by "the answer is".
  bool is_unclear = false;  ///< A yes or a no was asked for, and its words show neither.
};

/// It is correct if it states an accepted answer and does not deny it. Nothing for a refusal, or
/// for a response that was cut off before it got past its answer.
std::optional<OpenAnswer> read_open_answer(std::string_view response,
                                           std::span<const std::string> accepted,
                                           std::string_view question, bool is_cut_off = false);

/// Whether it is one of the usual ways to decline, or to say that one does not know.
bool is_refusal(std::string_view answer);
/// Whether a line only leads up to the answer, as "Sure!" and "**Answer:**" do.
bool is_preamble(std::string_view line);
/// The part of a response that holds its answer: its tag, or else all that is no thought, up to
/// where it makes up a further question.
std::string answering_part(std::string_view response, std::string_view question);

}  // namespace kgprobe
