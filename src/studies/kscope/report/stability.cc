#include <algorithm>
#include <array>

#include "base/lists.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

constexpr std::size_t kResponseSteps = 10;
constexpr std::array<std::size_t, 7> kWordingSteps = {1, 2, 5, 10, 20, 50, 100};

// The status that a smaller run would have found.
struct Partial {
  std::optional<Status> status{};
  std::size_t responses = 0;
};

Partial status_of_part(const Measured& measured, std::size_t most_responses, std::size_t wordings,
                       StatusTest& test) {
  if (!measured.status || !measured.sampled || measured.responses.empty()) return {};
  const Tally& whole = measured.sampled->tally;
  Counts counts(whole.counts.size());
  Tally tally{.is_open = whole.is_open};
  std::size_t taken = 0;
  std::size_t lost = 0;
  for (const ReadResponse& response : measured.responses) {
    if (response.wording >= wordings || taken == most_responses) continue;
    ++taken;
    if (response.option >= 0) ++counts[response.option];
    if (response.option == ReadResponse::kInvalid) ++tally.invalid;
    if (response.option == ReadResponse::kLost) ++lost;
  }
  for (std::size_t option = 0; option < counts.size(); ++option) {
    if (whole.is_open && counts[option] == 0) continue;  // A cluster exists only once it is seen.
    if (std::ranges::count(whole.right, option) > 0) tally.right.push_back(tally.counts.size());
    tally.counts.push_back(counts[option]);
  }
  const Status status = test.run(tally).status;
  if (status == Status::kAbsent && is_absent_by_loss(tally, lost, test))
    return {std::nullopt, taken};
  return {status, taken};
}

double differs(std::optional<Status> one, std::optional<Status> other) {
  if (!one || !other) return NAN;
  return *one == *other ? 0 : 1;
}

void add_rows(TableSection& section, const SampledUnit& unit, const std::string& context,
              const std::vector<std::size_t>& sizes, bool varies_wordings, StatusTest& test) {
  std::vector<Partial> previous(unit.questions.size());
  const auto place = [&](const SampledQuestion& one) { return &one - unit.questions.data(); };
  for (const std::size_t size : sizes) {
    std::vector<Partial> own = mapped(unit.questions, [&](const SampledQuestion& one) {
      return status_of_part(one.in(context), varies_wordings ? SIZE_MAX : size,
                            varies_wordings ? size : SIZE_MAX, test);
    });
    const auto against_whole = [&](const auto& status_of) {
      return unit.mean(
          [&](const SampledQuestion& one) {
            return differs(status_of(one), one.in(context).status);
          },
          kShare);
    };
    const Estimate changed =
        against_whole([&](const SampledQuestion& one) { return own[place(one)].status; });
    const auto over_all_wordings = [&](const SampledQuestion& one) {
      return status_of_part(one.in(context), own[place(one)].responses, SIZE_MAX, test).status;
    };
    section.rows.push_back(
        {label(context), label(varies_wordings ? "wordings" : "responses"), count(size),
         count(changed.items),
         cell(unit.mean(
             [&](const SampledQuestion& one) {
               return differs(own[place(one)].status, previous[place(one)].status);
             },
             kShare)),
         cell(changed), varies_wordings ? cell(against_whole(over_all_wordings)) : undefined()});
    previous = std::move(own);
  }
}

void add_context(TableSection& section, const SampledUnit& unit, const std::string& context,
                 StatusTest& test) {
  std::size_t responses = 0;
  std::size_t wordings = 0;
  for (const SampledQuestion& question : unit.questions) {
    responses = std::max(responses, question.in(context).responses.size());
    for (const ReadResponse& response : question.in(context).responses)
      wordings = std::max<std::size_t>(wordings, response.wording + 1);
  }
  std::vector<std::size_t> sizes;
  for (std::size_t step = 1; step <= kResponseSteps; ++step) {
    const std::size_t size = responses * step / kResponseSteps;
    if (size > (sizes.empty() ? 0 : sizes.back())) sizes.push_back(size);
  }
  add_rows(section, unit, context, sizes, false, test);
  if (wordings < 2) return;
  sizes.clear();
  std::ranges::copy_if(kWordingSteps, std::back_inserter(sizes),
                       [&](std::size_t size) { return size < wordings; });
  sizes.push_back(wordings);
  add_rows(section, unit, context, sizes, true, test);
}

}  // namespace

Table status_stability_table(const SampledUnit& unit) {
  Table table{.name = "status-stability",
              .title = "Statuses that change with the number of responses or of wordings (%)",
              .columns = {{"context", "Context"},
                          {"varied", "Varied"},
                          {"size", "To", Kind::kCount},
                          {"n", "N", Kind::kCount},
                          {"changed", "From the row above", Kind::kPercent},
                          {"differs", "From the whole run", Kind::kPercent},
                          {"differs_by_chance", "With as few responses", Kind::kPercent}}};
  StatusTest test(unit.test);
  TableSection& section = add_section(table, unit);
  for (const std::string& context : unit.original_contexts())
    add_context(section, unit, context, test);
  section.notes.emplace_back(
      "Fewer wordings also leave fewer responses. The last column has as few from all the "
      "wordings, so only a difference from it is the wordings' doing.");
  if (section.rows.empty()) table.sections.pop_back();
  return table;
}

}  // namespace kgprobe
