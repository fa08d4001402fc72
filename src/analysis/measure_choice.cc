#include "analysis/measure_choice.h"

#include "base/lists.h"
#include "kgprobe/base/error.h"
#include "report/findings.h"

namespace kgprobe {
namespace {

using Offered = std::vector<const OfferedMeasure*>;

Offered offered_where(const MeasureOffer& offer, const auto& is_wanted) {
  return filtered(addresses_of(offer.measures),
                  [&](auto* one) { return std::invoke(is_wanted, *one); });
}

Offered offered_for(const MeasureOffer& offer, const MeasureChoice& choice) {
  const Offered all = offered_where(offer, [&](const OfferedMeasure& one) {
    // top@1 stands for each retriever's.
    const bool is_named =
        one.name.condition == choice.condition ||
        (offer.has_own_conditions && one.name.condition.ends_with(':' + choice.condition));
    return one.name.measure == choice.measure && one.name.band == choice.band &&
           (choice.condition.empty() || is_named);
  });
  const Offered usual = filtered(all, [](auto* one) {
    return one->use != OfferedMeasure::Use::kOnRequest || one->is_headline;
  });
  return usual.empty() ? all : usual;
}

void add_shares(Overview& overview, std::size_t system, const MeasureOffer& offer,
                const Offered& offered) {
  for (const OfferedMeasure* one : offered) {
    // Where each column has its own condition, only the title tells the rows apart.
    const Overview::Measure row = {one->title, std::vector<Estimate>(overview.systems.size()),
                                   offer.has_own_conditions ? one->title : one->name.text()};
    overview.measures[place_of(overview.measures, row, &Overview::Measure::key)].shares[system] =
        if_sound(one->measure());
  }
}

// What all the systems share is said once.
void name_systems(Overview& overview, std::span<const MeasureOffer> offers) {
  for (const MeasureOffer& offer : offers) {
    const UnitName& name = offer.unit->name;
    overview.systems.push_back(
        {{name.system() + (name.shortfall.empty() ? "" : " (only " + name.shortfall + ')')},
         offer.unit->size});
  }
  const auto add = [&](const std::string& lead, const std::vector<std::string>& parts) {
    if (std::ranges::count(parts, parts.front()) < std::ssize(parts)) {
      for (std::size_t i = 0; i < parts.size(); ++i)
        overview.systems[i].heading.push_back(parts[i]);
    } else if (!parts.front().empty()) {
      overview.subject += (overview.subject.empty() ? "" : " ") + lead + parts.front();
    }
  };
  add("on ", mapped(offers, [](auto& one) { return one.unit->name.dataset_label(); }));
  add("with ", mapped(offers, &MeasureOffer::part));
}

}  // namespace

std::string MeasureChoice::text() const {
  return measure + (condition.empty() ? "" : ' ' + condition) + (band.empty() ? "" : ' ' + band);
}

MeasureChoice parse_measure_choice(const std::string& text) {
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  if (words.empty()) throw InputError("name a measure, such as 'adoption rival@2 high'");
  MeasureChoice choice{std::string(words.front())};
  words.erase(words.begin());
  if (!words.empty() &&
      (words.back() == "low" || words.back() == "mid" || words.back() == "high")) {
    choice.band = words.back();
    words.pop_back();
  }
  // A retriever's or a context's name may hold spaces.
  choice.condition = join({words.begin(), words.end()}, " ");
  return choice;
}

bool is_offered(const MeasureChoice& choice, std::span<const MeasureOffer> offers) {
  return std::ranges::any_of(offers, [&](auto& one) { return !offered_for(one, choice).empty(); });
}

Estimate if_sound(const Headline& measured) {
  return measured.damage.empty() && measured.share.items >= kFewestQuestions ? measured.share
                                                                             : Estimate();
}

std::vector<Headlines> headlines_in(const std::string& study,
                                    std::span<const MeasureOffer> offers) {
  std::vector<Headlines> all;
  for (const MeasureOffer& offer : offers) {
    std::vector<Headlines> own;
    for (const OfferedMeasure* one : offered_where(offer, &OfferedMeasure::is_headline)) {
      const Headlines empty = {study, offer.unit->name, one->name.condition};
      own[place_of(own, empty, &Headlines::condition)].measures[one->name.measure] = one->measure();
    }
    append(all, std::move(own));
  }
  return all;
}

Overview make_overview(std::string study, std::span<const MeasureOffer> offers,
                       std::span<const MeasureChoice> choices, OfferedMeasure::Use least) {
  Overview overview{std::move(study)};
  if (offers.empty()) return overview;
  name_systems(overview, offers);
  for (std::size_t i = 0; choices.empty() && i < offers.size(); ++i)
    add_shares(overview, i, offers[i],
               offered_where(offers[i], [&](auto& one) { return one.use >= least; }));
  if (choices.empty()) {
    std::erase_if(overview.measures, [](const Overview::Measure& one) {
      return std::ranges::all_of(one.shares, [](auto& share) { return std::isnan(share.value); });
    });
  }
  for (const MeasureChoice& choice : choices) {
    for (std::size_t i = 0; i < offers.size(); ++i)
      add_shares(overview, i, offers[i], offered_for(offers[i], choice));
  }
  return overview;
}

}  // namespace kgprobe
