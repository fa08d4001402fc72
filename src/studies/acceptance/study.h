#pragma once

#include "engine/study.h"

namespace kgprobe {

Study acceptance_study();

}  // namespace kgprobe
