#pragma once

#include <functional>
#include <map>
#include <string>

#include "kgprobe/base/files.h"

namespace kgprobe::fuzz {

/// One way to read one kind of file. It runs in a copy of the folder that seeds.py makes.
struct Case {
  Path file;  ///< Holds the fuzzer's bytes meanwhile.
  std::function<void(const std::string& bytes)> read;
};

/// By name, as in "questions/csv". What comes before the slash is a target of scripts/fuzz.
const std::map<std::string, Case>& cases();

/// Not atomic, and so much faster than kgprobe's own.
void overwrite(const Path& file, const std::string& bytes);

}  // namespace kgprobe::fuzz
