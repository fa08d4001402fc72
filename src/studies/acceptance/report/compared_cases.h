#pragma once

#include "studies/acceptance/report/sections.h"

// The questions on which conditions are compared. Tables, figures, claims and findings all take
// them from here, so that one quantity has one value.
namespace kgprobe {

/// At base, those on which the two are compared. A retriever that found nothing counts.
Cases paired_questions(const Unit& unit, const Condition& first, const Condition& second);

/// Those that have every one of the conditions, at base.
Cases questions_with(const Unit& unit, const Conditions& conditions);
/// Of those, the ones that have statements in each.
Cases with_statements(const Cases& questions, const Conditions& conditions);

Cases noise_questions(const Unit& unit);
Cases gold_questions(const Unit& unit);

/// The keyed questions that have every retrieval. Nothing if that would cost one of them over half
/// of its own; each then stands alone.
std::optional<Cases> retrieval_questions(const Unit& unit);
Cases retrieval_cases(const Unit& unit, const std::optional<Cases>& common,
                      const Condition& condition);

/// Notes how many questions have only some of the conditions, if any do.
void note_incomplete(TableSection& section, const Unit& unit, const Conditions& conditions);

/// Says so if too many questions, or cases of the conditions, were lost or mismeasured for a
/// finding.
std::string damage_to(const Unit& unit, const Conditions& conditions);

}  // namespace kgprobe
