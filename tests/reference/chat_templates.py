"""Model-written chat templates that give each family's markup and have its habits."""

LLAMA2 = """
{%- set preface = '' %}
{%- if messages[0].role == 'system' %}
  {%- set preface = '<<SYS>>\\n' ~ messages[0].content ~ '\\n<</SYS>>\\n\\n' %}
  {%- set messages = messages[1:] %}
{%- endif %}
{%- for turn in messages %}
  {%- if loop.index0 % 2 == 0 %}
    {%- set words = (preface if loop.first else '') + turn.content %}
    {{- bos_token ~ '[INST] ' ~ words.strip() ~ ' [/INST]' }}
  {%- else %}
    {{- ' ' ~ turn.content.strip() ~ ' ' ~ eos_token }}
  {%- endif %}
{%- endfor %}"""

# The system prompt appears only while a user's turn is the last.
MISTRAL = """
{%- set rules = messages | selectattr('role', 'equalto', 'system') | list %}
{{- bos_token }}
{%- for turn in messages if turn['role'] != 'system' %}
  {%- if turn['role'] == 'assistant' %}{{ ' ' + turn['content'] | trim + eos_token }}
  {%- elif loop.last and rules %}[INST] {{ rules[0].content }}{{ '\\n\\n' + turn.content }}[/INST]
  {%- else %}[INST] {{ turn.content }}[/INST]
  {%- endif %}
{%- endfor %}"""

GEMMA2 = """
{{- bos_token }}
{%- for turn in messages %}
  {% if turn.role == 'system' %}{{ raise_exception('There is no system turn') }}{% endif %}
<start_of_turn>{{ {'assistant': 'model'}.get(turn.role, turn.role) }}
{{ turn.content | trim }}<end_of_turn>
{% endfor %}
{% if add_generation_prompt %}<start_of_turn>model
{% endif %}"""

LLAMA3 = """
{{- bos_token }}
{%- set dated = [{'role': 'system', 'content': 'Today Date: ' + strftime_now('%d %b %Y')}] %}
{%- for turn in dated + messages %}
<|start_header_id|>{{ turn.role }}<|end_header_id|>

{{ turn.content | trim }}<|eot_id|>
{%- endfor %}
{%- if add_generation_prompt %}
<|start_header_id|>assistant<|end_header_id|>{{ '\\n\\n' }}
{%- endif %}"""

# The last reply opens with an empty thought, which the generation prompt lacks.
QWEN = """
{%- set state = namespace(last_question=0) %}
{%- for turn in messages %}
  {%- if turn.role == 'user' %}{% set state.last_question = loop.index %}{% endif %}
{%- endfor %}
{%- for turn in messages %}
<|im_start|>{{ turn.role }}
{% if loop.index > state.last_question %}<think>

</think>

{% endif %}{{ turn.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

# By tokenizer: the template, BOS, EOS, and what stands between the generation prompt and a reply.
CHATS = {
    "llama2": (LLAMA2, "<s>", "</s>", " "),
    "mistral": (MISTRAL, "<s>", "</s>", " "),
    "gemma2": (GEMMA2, "<bos>", "<eos>", ""),
    "llama3": (LLAMA3, "<|begin_of_text|>", "<|eot_id|>", ""),
    "qwen": (QWEN, None, "<|im_end|>", "<think>\n\n</think>\n\n"),
}
