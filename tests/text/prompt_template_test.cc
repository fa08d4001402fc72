#include "prompt/prompt_template.h"

#include "support/support.h"

namespace kgprobe {
namespace {

TEST(Templates, PlaceholdersInTheUsersTextStayText) {
  EXPECT_EQ(PromptTemplate("{{{question}}} {choices} {statement}")
                .fill({.question = "{choices}", .choices = "{statement}", .statement = "{{"}),
            "{{choices}} {statement} {{");
}

TEST(Templates, UnknownPlaceholdersAreRefused) {
  EXPECT_THAT(input_error_of([] { PromptTemplate("{qestion}"); }), HasSubstr("{qestion}"));
  EXPECT_THAT(input_error_of([] { PromptTemplate("a {question"); }), HasSubstr("no placeholder"));
}

}  // namespace
}  // namespace kgprobe
