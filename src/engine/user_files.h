#pragma once

#include <string>
#include <vector>

#include "engine/settings.h"

// Keeps a command from writing over what is the user's.
namespace kgprobe {

struct InputFile {
  std::string role;
  Path path;
};

/// The files that a run reads. Named data is downloaded if need be.
std::vector<InputFile> run_inputs(const Settings& settings);

/// Whether the file is empty, or starts as kgprobe's records, prompts, indexes or explanations do.
bool is_kgprobe_output(const Path& file);
/// Throws InputError if the file is there, and is not.
void require_replaceable(const Path& file);

/// Call it before any command. Throws InputError if its output is one of its inputs, or a file that
/// kgprobe did not write.
void guard_user_files(const Settings& settings, const std::string& config_file);

}  // namespace kgprobe
