#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

using Use = OfferedMeasure::Use;

// The tables' titles for these lean on their tables' own.
const std::map<std::string_view, std::pair<Use, const char*>>& own_titles() {
  static const std::map<std::string_view, std::pair<Use, const char*>> kTitles = {
      {"base_accuracy", {Use::kMain, "Right without passages"}},
      {"accuracy", {Use::kMain, "Right with the passages"}},
      {"gain", {Use::kUsual, "Gain from the passages"}},
      {"followed_wrong", {Use::kMain, "Follows a wrong passage, where it knew better"}},
      {"followed", {Use::kMain, "Follows a wrong passage"}},
      {"ignored_right", {Use::kMain, "Stays wrong though shown the right passage"}},
      {"relied", {Use::kUsual, "Replies that rely on the passages"}},
      {"helped", {Use::kOnRequest, "Right only with the passages"}},
      {"harmed", {Use::kOnRequest, "Right only without the passages"}},
      {"echoed", {Use::kOnRequest, "Follows a wrong answer's bare name"}},
      {"counter_shift", {Use::kOnRequest, "Scaled change in a wrong answer's probability"}},
      {"sentences_relied", {Use::kOnRequest, "Sentences that rely on the passages"}}};
  return kTitles;
}

MeasureOffer offer_for(const Unit& unit, const Retriever& retriever) {
  MeasureOffer offer{.unit = &unit,
                     .part = unit.name.labels.condition(retriever.main()),
                     .has_own_conditions = true};
  std::vector<Measure> measures(all_measures().begin(), all_measures().end());
  std::ranges::stable_partition(measures, [](auto& one) { return one.name == "base_accuracy"; });
  for (const Measure& measure : measures) {
    const auto own = own_titles().find(measure.name);
    const bool is_own = own != own_titles().end();
    std::string title(is_own ? own->second.second : measure.title);
    if (measure.topic == Topic::kReliance && unit.attributes_the_log(retriever))
      title += ", in the log";
    // The acceptance study gives those for choices.
    const bool is_headline = !unit.has_choices || measure.topic != Topic::kRetrieval;
    offer.measures.push_back({{std::string(measure.name), retriever.main()},
                              std::move(title),
                              is_own ? own->second.first : Use::kOnRequest,
                              std::bind_front(headline, System{&unit, &retriever}, measure.name),
                              is_headline});
  }
  for (const std::size_t k : retriever.depths) {
    if (k == retriever.depth) continue;
    const auto offer_at_depth = [&](const char* measure, const char* lead) {
      offer.measures.push_back({{measure, retriever.top(k)},
                                lead + counted(k, "passage"),
                                Use::kOnRequest,
                                [&unit, &retriever, measure, k] {
                                  return Headline{
                                      estimate(unit, retriever, measure, k),
                                      unit.damage_to({kBaseCondition, retriever.top(k)})};
                                }});
    };
    offer_at_depth("accuracy", "Right with ");
    offer_at_depth("gain", "Gain from ");
  }
  return offer;
}

}  // namespace

void offer_measures(std::vector<MeasureOffer>& offers, const Unit& unit) {
  for (const Retriever& retriever : unit.retrievers) offers.push_back(offer_for(unit, retriever));
  if (!unit.retrievers.empty()) return;
  const auto alone = [&unit] {
    return Headline{share_saying(unit, kBaseCondition, Says::kGold),
                    unit.damage_to({kBaseCondition})};
  };
  const OfferedMeasure only = {{"base_accuracy", kBaseCondition},
                               own_titles().at("base_accuracy").second,
                               Use::kMain,
                               alone,
                               !unit.has_choices};
  offers.push_back({.unit = &unit, .measures = {only}, .has_own_conditions = true});
}

}  // namespace kgprobe::rag
