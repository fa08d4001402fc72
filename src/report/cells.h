#pragma once

#include "report/table.h"

// What the rows of either study's tables are made of.
namespace kgprobe {

using Kind = Column::Kind;

inline Cell label(std::string_view text) { return {.label = std::string(text)}; }
inline Cell count(std::size_t number) { return {.numbers = {{static_cast<double>(number)}}}; }
inline Cell cell(Estimate estimate) { return {.numbers = {std::move(estimate)}}; }
inline Cell undefined() { return cell({}); }

}  // namespace kgprobe
