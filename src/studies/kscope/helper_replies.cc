#include <algorithm>

#include "base/strings.h"
#include "reading/answer_reading.h"
#include "studies/kscope/writer.h"
#include "text/regex.h"

namespace kgprobe {
namespace {

constexpr std::string_view kLabelPattern = R"re((?xi)
  \A (?: (?:[0-9]{1,2}[.)] | [-*•]) \s+ )?
     (?: [^:?]{0,60}? \b (?:reworded|rephrased|rewording|paraphrase|version|question|answer) \s*:\s*
       | [^:?]{0,40}? \b answer \s (?:is|would\ be|could\ be) \s+ )?
)re";

std::string without_label(std::string_view line) {
  static const Regex kLabel(kLabelPattern, /*is_literal=*/false);
  const std::string plain = mended_utf8(replace_all(trim(line), "**", ""));
  const std::vector<Regex::Part> parts = kLabel.partition(plain);
  if (parts.empty() || (parts.size() == 1 && parts.front().is_match)) return "";
  const std::string_view text = trim(parts.back().text);
  for (const auto& [opening, closing] :
       {std::pair<std::string_view, std::string_view>("\"", "\""), {"“", "”"}, {"`", "`"}}) {
    const std::size_t end = text.find(closing, opening.size());
    if (text.starts_with(opening) && end < text.size() &&
        trim_end(text.substr(end), ".") == closing)
      return std::string(trim(text.substr(opening.size(), end - opening.size())));
  }
  return std::string(text);
}

}  // namespace

bool writes_one_line(const Model& model) {
  return !model.is_served() && model.vocabulary().decoder_tokenizer == nullptr;
}

std::vector<Reply> ask_helper(Responder& helper, std::vector<SampleRequest> requests,
                              const std::function<bool(std::string_view)>& is_enough) {
  const bool is_t5 = writes_one_line(helper.model());
  for (SampleRequest& request : requests) request.decoding.is_one_line &= is_t5;
  std::vector<Reply> replies = helper.ask(requests);
  std::vector<SampleRequest> again;
  std::vector<Reply*> places;
  for (std::size_t i = 0; i < replies.size() && !is_t5; ++i) {
    const std::string speech = without_thoughts(replies[i].text);
    if (replies[i].end != Reply::End::kCutOff) continue;
    if (!speech.empty() && !contains(replies[i].text, "</think") &&
        (!is_enough || is_enough(speech)))
      continue;
    again.emplace_back(requests[i]).decoding.max_new_tokens += kThoughtTokens;
    places.push_back(&replies[i]);
  }
  for (auto place = places.begin(); Reply& reply : helper.ask(std::move(again)))
    **place++ = std::move(reply);
  for (Reply& reply : replies) reply.text = without_thoughts(reply.text);
  return replies;
}

std::string bare_line(const Reply& reply) {
  if (reply.end != Reply::End::kFinished && reply.end != Reply::End::kCutOff) return "";
  std::vector<std::string_view> lines = split(reply.text, '\n');
  if (reply.end == Reply::End::kCutOff) lines.pop_back();
  const auto line = std::ranges::find_if_not(lines, is_preamble);
  return line == lines.end() ? "" : without_label(last_answer_tag(*line).value_or(*line));
}

}  // namespace kgprobe
