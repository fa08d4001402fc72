#pragma once

#include "analysis/explorer.h"
#include "engine/study.h"
#include "studies/rag/report/unit.h"

namespace kgprobe::rag {

std::unique_ptr<Analysis> analyse(const Settings& settings);
std::string explain(std::span<const Record> records, const Settings& settings);
Exporter exporter();

void explore(Explorer& explorer, const Record& record, std::size_t unit);
std::string explorer_html(const Explorer& explorer, Units units);

}  // namespace kgprobe::rag
