# "When Do LLMs Listen?" (Canadian AI 2026). docs/method.md lists where this departs from the paper.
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
skip_pathless: false  # The paper counts a choice with no path, with zero lift.
output: ../runs/paper
