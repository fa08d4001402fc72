#pragma once

#include "engine/study.h"

namespace kgprobe {

std::unique_ptr<Analysis> analyse_statuses(const Settings& settings);
/// A question's status and responses in each context, under each model.
std::string explain_responses(std::span<const Record> records, const Settings& settings);
Exporter status_exporter();

}  // namespace kgprobe
