#include "analysis/export.h"

#include "knowledge/swap.h"
#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

// Through the fields' types, so that no other key comes along.
void export_replies(Record& record, Json& kept) {
  const auto keep = [&](const auto& field, auto value) { kept[field.name] = encode(value); };
  if (const Swapping swapping = record.get_if_ours(kSwapping);
      !(swapping.from + swapping.left_out).empty())
    keep(kSwapping, swapping);
  if (!is_answered(record)) return;
  // What a report would refuse is better found before the texts are gone.
  Results(ReportOptions()).add(record);
  constexpr auto kSettings = std::to_array<KeptField>(
      {{"answering", "name"}, {"replies_check", "mean_error skipped"}, {"attributing", "name"}});
  if (record.has(kAnswering)) {
    ByName<ReadReply> replies = record.get(kReplies);
    for (auto& entry : replies) entry.second.text.reset();
    keep(kKeyLength, record.get_if_ours(kKeyLength));
    keep(kReplies, std::move(replies));
    if (ReadReply logged = record.get_if_ours(kLoggedReply); logged.says) {
      logged.text.reset();
      keep(kLoggedReply, std::move(logged));
    }
  }
  if (record.has(kAttributing)) {
    ByName<Attributed> attribution = record.get(kAttribution);
    for (auto& [retriever, own] : attribution) {
      own.reply.clear();
      for (Source& source : own.sources) source.title = source.text = "";
      for (ReplySentence& sentence : own.sentences) sentence.text.clear();
    }
    keep(kAttribution, std::move(attribution));
  }
  // A passage's id may be its title, so the export has no qrels.
  move_fields(record, kSettings, kept);
}

}  // namespace

Exporter exporter() { return export_replies; }

}  // namespace kgprobe::rag
