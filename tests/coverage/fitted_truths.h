#pragma once

#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/policy.h"
#include "studies/kscope/report/regressions.h"

// Where a study fits something, the true value is what its own choice gives on the population.
namespace kgprobe {

/// The mean over the cases where it is defined.
double true_mean(const Cases& population, const Measure& measure);

double is_right_under(const PolicyRule& rule, const Case& one);

/// For each feature, with the study's class weights and its penalty for each question.
std::vector<double> true_importances(const Regression& population, const Regression& study);

}  // namespace kgprobe
