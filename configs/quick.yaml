# paper.yaml in far less time, with its errors stated in the report; docs/speed.md has both.
questions: commonsenseqa/dev
graph: conceptnet/5.6
graph_preset: conceptnet  # Also for a part of ConceptNet, given with --graph.
models:
  - google/flan-t5-small
  - google/flan-t5-large
  # These two are gated: accept their licences on Hugging Face, and set HF_TOKEN.
  - meta-llama/Llama-2-7b-chat-hf
  - mistralai/Mistral-7B-Instruct-v0.3
format: paper
dtype: int8  # For a CPU. With a GPU, add --dtype bfloat16.
tolerance: 0.35  # Met by three statements: loose for one question, but the errors cancel in a table.
min_statements: 3
output: ../runs/quick
