#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

using Use = OfferedMeasure::Use;

void offer_context(MeasureOffer& offer, const SampledUnit& unit, const std::string& context) {
  constexpr std::array kTitles = {"Consistently right", "Torn between the right answer and others",
                                  "Guessing or refusing", "Torn between wrong answers",
                                  "Consistently wrong"};
  const std::string where = ", with " + unit.name.labels.context(context);
  const bool is_main = context == kNoContext || unit.is_main(context);
  const bool is_headline = context == kNoContext ? unit.main_context().empty() : is_main;
  for (std::size_t i = 0; const Status status : kStatuses) {
    const bool is_consistent =
        status == Status::kConsistentCorrect || status == Status::kConsistentWrong;
    offer.measures.push_back({{std::string(name_of(status)), context},
                              kTitles.at(i++) + where,
                              is_main && is_consistent ? Use::kMain : Use::kOnRequest,
                              [&unit, context, status] {
                                return Headline{unit.share(status, context),
                                                unit.damage_to({context})};
                              },
                              is_headline});
  }
  if (context == kNoContext) return;
  offer.measures.push_back({{"success_gain", context},
                            "Gain in consistently right" + where,
                            is_main ? Use::kUsual : Use::kOnRequest,
                            [&unit, context] {
                              return Headline{unit.gain(context, kNoContext),
                                              unit.damage_to({kNoContext, context})};
                            },
                            is_headline});
}

}  // namespace

void offer_measures(std::vector<MeasureOffer>& offers, const SampledUnit& unit) {
  offers.push_back({&unit});
  for (const std::string& context : unit.contexts) offer_context(offers.back(), unit, context);
}

}  // namespace kgprobe
