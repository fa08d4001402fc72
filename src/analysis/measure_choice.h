#pragma once

#include <functional>

#include "analysis/unit.h"
#include "report/overview.h"
#include "report/summary.h"

// Which measures a report's overview and its summary show.
namespace kgprobe {

/// One that a user asked for, as in "adoption rival@2 high". The last two may be empty.
struct MeasureChoice {
  std::string measure;
  std::string condition{};
  std::string band{};

  std::string text() const;
};

/// Throws InputError.
MeasureChoice parse_measure_choice(const std::string& text);

struct OfferedMeasure {
  /// The main ones are shares, and are in the opening figure.
  enum class Use { kOnRequest, kUsual, kMain };

  MeasureChoice name;
  std::string title;
  Use use = Use::kOnRequest;
  std::function<Headline()> measure;  ///< Only called if it is shown.
  bool is_headline = false;
};

/// What one column of the overview can show.
struct MeasureOffer {
  const UnitHead* unit;
  std::string part{};  ///< The label of its retriever, if the unit has a column for each.
  std::vector<OfferedMeasure> measures{};
  bool has_own_conditions = false;  ///< As a retriever's column does.
};

bool is_offered(const MeasureChoice& choice, std::span<const MeasureOffer> offers);

/// Undefined where a finding would be withheld.
Estimate if_sound(const Headline& measured);

/// One for each of an offer's conditions that has any.
std::vector<Headlines> headlines_in(const std::string& study, std::span<const MeasureOffer> offers);

/// A choice with no condition takes the measure's usual ones, or failing those all of them. With no
/// choices, these are the measures of at least that use. Those that no unit has are left out.
Overview make_overview(std::string study, std::span<const MeasureOffer> offers,
                       std::span<const MeasureChoice> choices, OfferedMeasure::Use least);

}  // namespace kgprobe
