// The headers that nearly every source includes. scripts/lint compiles them once for clang-tidy,
// which would otherwise spend a quarter of its time on them.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <span>
#include <vector>
