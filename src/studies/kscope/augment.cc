#include "studies/kscope/augment.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/question.h"
#include "studies/kscope/text_statistics.h"

namespace kgprobe {
namespace {

std::string built_in_prompt(std::string_view name) {
  if (name == "naive") return "{context}\n\nSummarise the text above.";
  if (name == "aware")
    return "{context}\n\nQuestion: {question}\n\nSummarise the text above. Do not answer the "
           "question.";
  return "{context}\n\nQuestion: {question}\n\nSummarise the text above. Make it shorter, but keep "
         "every fact and keep it as fluent. Wherever it uses the question's content words, keep "
         "them unchanged. Do not answer the question.";
}

// fmt fills each place once, so braces in a context stay text.
std::string filled(const std::string& prompt, const std::string& context,
                   const std::string& question) {
  return fmt::format(fmt::runtime(prompt), fmt::arg("context", context),
                     fmt::arg("question", question));
}

// It names only the sources that the record has.
std::string credibility_header(const Context& context) {
  std::string header = "The text below comes from trustworthy sources";
  header += context.sources.empty() ? ".\n" : ":\n";
  for (const std::string& source : context.sources) header += "- " + source + '\n';
  return header + "Where it differs from what you remember, rely on the text.\n\n";
}

std::string failure_of(const Reply& reply) {
  if (reply.end == Reply::End::kCutOff) return "the rewrite was cut off";
  if (reply.end == Reply::End::kFailed) return "the request for the rewrite failed";
  if (reply.end == Reply::End::kPromptTooLong) return "the context is beyond the writer's window";
  return reply.text.empty() ? "the rewrite is empty" : "";
}

// `combined` only adds a header to the constrained summary.
std::string summary_for(const std::string& rewrite) {
  return rewrite == "combined" ? "constrained" : rewrite;
}

// The prompts that the writer is given, by the name of the summary that each makes.
std::map<std::string, std::string> prompts_for(const std::vector<std::string>& names,
                                               const AugmentOptions& options) {
  std::map<std::string, std::string> prompts;
  for (const std::string& name : names) {
    if (options.rewrites.contains(name)) {
      prompts[name] = options.rewrites.at(name);
    } else if (name != "credibility") {
      prompts[summary_for(name)] = built_in_prompt(name);
    }
  }
  return prompts;
}

std::map<std::string, Reply> write_summaries(const std::map<std::string, std::string>& prompts,
                                             const Context& original, const std::string& question,
                                             Writer& writer) {
  std::map<std::string, Reply> summaries;
  if (prompts.empty() || !original.unusable.empty()) return summaries;
  std::vector<std::string> texts = mapped(
      prompts, [&](const auto& entry) { return filled(entry.second, original.text, question); });
  // Room for a text as long as the original, at about four bytes a token.
  const std::size_t tokens = std::min<std::size_t>(64 + (original.text.size() / 3), 4096);
  const std::vector<Reply> replies = writer.write(texts, 0, tokens, /*is_one_line=*/false);
  for (auto reply = replies.begin(); const auto& entry : prompts) summaries[entry.first] = *reply++;
  return summaries;
}

Rewrite check_summary(const std::string& summary, const std::string& original,
                      const std::string& question) {
  return {.length_ratio = static_cast<double>(character_count(summary)) /
                          static_cast<double>(character_count(original)),
          .words_kept = share_of_words_kept(question, original, summary)};
}

void add_contexts(Record& record, Writer& writer, const AugmentOptions& options,
                  Shortfalls& shortfalls) {
  const Context original = choose_contexts(record, {options.context}).at(0);
  Json contexts = contexts_by_name(record);
  for (const auto& earlier : record.get_if_ours(kAugmentation).rewrites)
    contexts.erase(earlier.first);

  std::vector<std::string> names = options.names();
  std::erase_if(
      names, [&](const std::string& name) { return contexts.contains(options.context_for(name)); });
  const auto summaries =
      write_summaries(prompts_for(names, options), original, record.question(), writer);

  Augmentation done;
  if (!summaries.empty()) done.writer = writer.name();
  for (const std::string& name : names) {
    const std::string full_name = options.context_for(name);
    const auto summary = summaries.find(summary_for(name));
    const bool is_summary = summary != summaries.end();
    if (const std::string failure = is_summary ? failure_of(summary->second) : original.unusable;
        !failure.empty()) {
      done.rewrites[full_name].failed = failure;
      contexts[full_name] = Context{.name = name, .unusable = failure}.to_json();
      shortfalls.push_back(fmt::format("no `{}`: {}", full_name, failure));
      continue;
    }
    const std::string header =
        name == "credibility" || name == "combined" ? credibility_header(original) : "";
    contexts[full_name] =
        Context{name, header + (is_summary ? summary->second.text : original.text),
                original.sources}
            .to_json();
    done.rewrites[full_name] =
        is_summary ? check_summary(summary->second.text, original.text, record.question())
                   : Rewrite();
  }
  record.set("contexts", std::move(contexts));
  record.set(kAugmentation, std::move(done));
}

}  // namespace

std::vector<std::string> AugmentOptions::names() const {
  std::vector<std::string> all = built_in;
  for (const auto& entry : rewrites) all.push_back(entry.first);
  return all;
}

void check_rewrite(const std::string& name, const std::string& prompt) {
  if (std::ranges::count(kAugmentationNames, name) > 0)
    throw InputError(fmt::format("\"{}\" is a built-in rewrite; give yours another name", name));
  try {
    if (filled(prompt, "", "") != filled(prompt, "text", "")) return;
  } catch (const fmt::format_error&) {
    throw InputError(
        "a rewrite's only placeholders are {context} and {question}; double a brace that is meant "
        "as text");
  }
  throw InputError("a rewrite's prompt has no {context}; add one");
}

RecordChange augment(const std::shared_ptr<Writer>& writer, const AugmentOptions& options) {
  if (options.context == "none")
    throw InputError(
        "there is nothing to rewrite in `none`; give --augment-context a context's name");
  return [writer, options](Record& record, Shortfalls& shortfalls) {
    add_contexts(record, *writer, options, shortfalls);
  };
}

}  // namespace kgprobe
