"""What transformers' Jinja makes of each construct that kgprobe's interpreter takes."""

from sources import write_jsonl
from transformers.utils.chat_template_utils import _compile_jinja_template

VARIABLES = {
    "items": [{"a": 1, "b": "x"}, {"a": 2}, {"a": 3, "b": "é z"}],
    "text": " \u00a0Héllo, w \n",
    "nil": None,
}

EXPRESSIONS = [
    *("1 + 2 * 3 - 4", "-7 // 2", "-7 % 3", "7 % -3", "1 ~ 2 * 3", "true + true", "1 == true"),
    *("1 < 2", "2 <= 1", "'a' != 'b'", "not 1 == 2", "not nil is none", "nil", "absent", "nil.x"),
    *("0 or 'b'", "'' and 1", "1 or 0 and 0", "'y' if items else 'n'", "'y' if absent"),
    *("'ll' in text", "'b' in items[1]", "2 not in [1, 3]", "1 in (1, 2)", "1 in absent"),
    *("items[-1].b", "items[9] is defined", "items[0]['b']", "text[2:5]", "text[::-2]", "text[3]"),
    *("items[1:] | length", "items[:-1] | length", "items[5:1:-1][0].a", "text | length"),
    *("text | trim", "text.strip()", "text.lstrip()", "text.rstrip(' \\nw')", "'a' + text | trim"),
    *("text.split('l') | join('|')", "text.replace('l', 'L')", "text | replace(',', '')"),
    *("text.startswith(' ')", "text.endswith('w')", "'aB' | capitalize", "'aB'.lower()"),
    *("absent | default('d')", "'' | default('d', true)", "nil | default('d')", "3 | string + 'a'"),
    *("(items | first).a", "(items | last).a", "items | selectattr('b') | list | length"),
    *("items | rejectattr('a', 'in', [1, 2]) | list | length", "items[1].get('b', 'none')"),
    *("range(3) | join", "range(5, 0, -2) | join(',')", "{'k': {'j': 1}}.k.j", "([1] + [2])[1]"),
    *("text is string", "items is mapping", "items is iterable", "nil is not none", "0 is false"),
    *("absent is undefined", "absent == absent", "absent == nil", "range is defined"),
    *("1 is equalto 1 and 2", "2 is in [1]", "items is sequence", "1 is boolean", "text | safe"),
    *("'aB1' | upper", "'aB'.upper()", "true | int", "7 | int", "'<a{}>'.format(1)"),
    *("'a' 'b'", "'}}\\t\\'\\u00e9'", '"it\'s"'),
]

TEMPLATES = [
    "a\n  {% if true %}\n b\n  {% endif %}\nc\n",
    "  {% if true %}x {% endif %} \n{{ 1 }}\n\n",
    "a \n{%- if true -%} \n b {{- 1 -}} \n{%+ endif +%}\nc",
    "a\r\n  {# note #}\n b {#- note -#} c {{ 1 }}  {% if 1 %}d{% endif %}",
    "{% if 0 %}a{% elif nil %}b{% elif 1 %}c{% else %}d{% endif %}",
    "{% for i in items %}{{ loop.revindex0 }}{{ loop.last }}{{ loop.length }}{% endfor %}",
    "{% for i in items if i.b %}{{ loop.index0 }}{{ loop.previtem is defined }}{% endfor %}",
    "{% for k, v in items[0].items() %}{{ k }}={{ v }};{% endfor %}",
    "{% for i in range(9) %}{% if i == 1 %}{% continue %}{% endif %}{{ i }}{% endfor %}",
    "{% for i in range(9) %}{% if i == 4 %}{% break %}{% endif %}{{ loop.index }}{% endfor %}",
    "{% set x = 1 %}{% for i in items %}{{ x }}{% set x = 2 %}{{ x }}{% endfor %}{{ x }}",
    "{% set n = namespace(x=0) %}{% for i in items %}{% set n.x = i.a %}{% endfor %}{{ n.x }}",
    "{% if false %}{{ items | tojson(indent=2) }}{% endif %}ok",
    "{% macro m(a, b='d', c=a) %}[{{ a }}{{ b }}{{ c }}]{% endmacro %}{{ m(1) }}{{ m(1, c=3) }}",
    "{% macro m(a) %}{{ a is defined }}{% endmacro %}{{ m() | lower }}{{ m is defined }}",
    "{% macro m(n) -%} {% if n %}{{ n }}{{ m(n - 1) }}{% endif %} {%- endmacro %}{{ m(3) }}",
    "{% macro m() %}{{ x }}{{ i }}{% set x = 3 %}{% endmacro %}{% set x = 1 %}"
    "{% for i in range(2) %}{% set x = 2 %}{{ m() }}{% endfor %}{{ x }}",
    "{% set n = namespace(x=0) %}{% macro m() %}{% set n.x = n.x + 1 %}{% endmacro %}"
    "{{ m() }}{{ m() }}{{ n.x }}",
    "{% set x %} a{{ 1 }}{% set y = 2 %} {% endset %}{{ x | trim }}{{ y }}",
]


def write(folder):
    sources = [*("{{ " + expression + " }}" for expression in EXPRESSIONS), *TEMPLATES]
    rows = (
        {
            "template": source,
            "variables": VARIABLES,
            "text": _compile_jinja_template(source).render(VARIABLES),
        }
        for source in sources
    )
    write_jsonl(folder / "cases.jsonl", rows)
