// One question's replies and their sources, for a terminal and for the page.
#include <fmt/format.h>

#include "report/grid.h"
#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

std::string says_name(const ReadReply& reply) {
  return reply.says ? std::string(kgprobe::name_of(*reply.says, kSaysNames)) : "missing";
}

ByName<Attributed> attribution_in(const Record& record) {
  return record.has(kAttributing) ? record.get(kAttribution) : ByName<Attributed>();
}

std::string explain_sources(const std::string& retriever, const Attributed& own) {
  const std::string heading =
      fmt::format("\n{} reply, with {}'s passages", own.logged ? "The logged" : "Its own",
                  printable(retriever));
  if (!own.logprob || !own.base_logprob)
    return fmt::format("{}: not attributed, as {}\n", heading, printable(own.unmeasured));
  std::vector<Texts> reliance = {{"Reliance", "Sentence of the reply"}};
  for (const ReplySentence& one : own.sentences)
    reliance.push_back({fmt::format("{:+.2f}", one.reliance()), printable(one.text)});
  std::vector<Source> sources = own.sources;
  std::ranges::stable_sort(sources, std::greater(), &Source::score);
  std::vector<Texts> lines = {{"Score", "Passage", "Source"}};
  for (const Source& source : sources) {
    lines.push_back({fmt::format("{:+.2f}", source.score),
                     fmt::format("{}{}", source.passage + 1, source.gold ? " (gold)" : ""),
                     abridged(source.text, 200)});
  }
  return fmt::format("{}: log P is {:.2f}, and {:.2f} without them\n{}\n{}", heading, *own.logprob,
                     own.logprob_without(), align_columns(reliance, {false, true}),
                     align_columns(lines, {false, true, true}));
}

}  // namespace

std::string explain(std::span<const Record> records, const Settings& /*settings*/) {
  std::vector<std::string> parts;
  for (const Record& record : records) {
    if (!is_answered(record)) continue;
    const UnitName name{decode_or_empty<std::string>(member(settings_in(record), "name")),
                        record.text("dataset"), record.variant()};
    std::string text =
        fmt::format("{}: question {}, by condition\n", name.heading(), printable(record.id()));
    if (record.has("question")) text += printable(record.question()) + '\n';
    for (const auto& [field, title] :
         {std::pair{"answers", "Answers"}, {"counter_answers", "Counter answers"}}) {
      const auto answers = decode_or_empty<Texts>(record[field]);
      if (!answers.empty()) text += fmt::format("{}: {}\n", title, printable(join(answers, "; ")));
    }
    std::vector<Texts> lines = {{"Condition", "Says", "log P", "Reply"}};
    for (const auto& [condition, reply] : replies_in(record)) {
      lines.push_back({printable(condition), says_name(reply),
                       reply.logprob ? fmt::format("{:.2f}", *reply.logprob) : "",
                       abridged(reply.text.value_or(reply.unmeasured), 200)});
    }
    if (lines.size() > 1) text += '\n' + align_columns(lines, {true, true, false, true});
    for (const auto& [retriever, own] : attribution_in(record))
      text += explain_sources(retriever, own);
    parts.push_back(std::move(text));
  }
  return join(parts, "\n");
}

void explore(Explorer& explorer, const Record& record, std::size_t unit) {
  constexpr std::size_t kRoomForDetails = std::size_t{60} << 20U;
  if (!explorer.admits(unit) || !is_answered(record)) return;
  Json said = Json::array();
  Json detail = {{"answers", decode_or_empty<Texts>(record["answers"])},
                 {"counters", decode_or_empty<Texts>(record["counter_answers"])},
                 {"replies", Json::array()}};
  for (const auto& [condition, reply] : replies_in(record)) {
    said.push_back(Json::array({condition, says_name(reply)}));
    detail["replies"].push_back(
        Json::array({condition, says_name(reply), reply.text.value_or(reply.unmeasured)}));
  }
  ByName<Attributed> attribution = attribution_in(record);
  for (auto& [retriever, own] : attribution) {
    own.masks.clear();
    own.mask_logprobs.clear();
  }
  detail["attribution"] = encode(attribution);
  explorer.append(
      "questions",
      Json::array({unit, record.id(), decode_or_empty<std::string>(record["question"]), said}));
  explorer.append("details", explorer.bytes("details") < kRoomForDetails ? dumped(detail) : "null");
}

}  // namespace kgprobe::rag
