#include "support/support.h"
#include "text/jinja/template.h"

namespace kgprobe {
namespace {

TEST(Jinja, RendersAsTransformersDoes) {
  const std::vector<Json> cases = read_jsonl(reference_path("jinja_cases/cases.jsonl"));
  ASSERT_GT(cases.size(), 50);
  for (const Json& row : cases) {
    const std::string source = row["template"];
    EXPECT_NO_THROW(
        EXPECT_EQ(jinja::compile(source)(row["variables"], ""), row["text"].get<std::string>())
        << source)
        << source;
  }
}

TEST(Jinja, PrintsTheGivenDay) {
  EXPECT_EQ(jinja::compile("{{ strftime_now('%A %d %b %Y') }}")(Json::object(), "2024-07-26"),
            "Friday 26 Jul 2024");
}

TEST(Jinja, RefusesWhatItCannotReproduce) {
  for (const std::string& source : std::vector<std::string>{
           "{% macro m() %}{% endmacro %}{{ m(1) }}",
           "{% macro m(n) %}{% set n.x = 1 %}{% endmacro %}{{ m(namespace(x=0)) }}",
           "{{ 1 | tojson }}", "{{ [1] }}", "{{ 1 / 2 }}", "{{ 1.5 }}", "{{ 1 < 2 < 3 }}",
           "{{ 'a' + absent }}", "{{ absent.x }}", "{% if 1 %}", "{% endif %}", "{{ 'a }}", "{# a",
           "{{ 1 % 0 }}", "{{ range(1, 2, 0) }}{{ range(9999999) }}", "{{ 1 in 'a' }}",
           "{{ " + std::string(5000, '(')}) {
    EXPECT_THROW(jinja::compile(source)(Json::object(), ""), jinja::TemplateError) << source;
  }
}

TEST(Jinja, RefusesWhatWouldExhaustTimeMemoryOrTheStack) {
  const auto looping = [](const std::string& body) {
    return "{% set n = namespace(x='ab') %}{% for i in range(99999) %}" + body + "{% endfor %}";
  };
  std::string chain = "{{ 1";
  for (int i = 0; i < 100'000; ++i) chain += "+1";
  std::string deep_macro = "{% macro m() %}{{ m()";
  for (int i = 0; i < 490; ++i) deep_macro += "|trim";
  for (const std::string& source :
       {deep_macro + " }}{% endmacro %}{{ m() }}",
        looping("{% for j in range(99999) %}{% endfor %}"), looping("{% set n.x = n.x ~ n.x %}"),
        looping("{% set n.x = [n.x] %}"), looping("{% set n.x = n.x.replace('a', n.x) %}"),
        std::string("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"),
        std::string("{% macro m(n) %}{% for i in range(n) %}{{ m(n - 1) }}{% endfor %}{% endmacro "
                    "%}{{ m(15) }}"),
        chain + " }}", std::string("{{ 'abc'[1::9223372036854775807] }}")}) {
    EXPECT_THROW(jinja::compile(source)(Json::object(), ""), jinja::TemplateError)
        << source.substr(0, 100);
  }
}

}  // namespace
}  // namespace kgprobe
