# What does a model know, and does context change it?
#
#   kgprobe run --config kscope.yaml
#
# Paths are relative to this file. Each key is also a flag, which `kgprobe run --help` describes.

study: kscope
# The samples are model-written. PubMedQA, HotpotQA, Natural Questions and Hemonc are read too.
questions: contexts.jsonl
models: [google/flan-t5-small]
output: runs/kscope

# The samples bring three wordings each. The paper has 20, and 100 responses.
paraphrases: 3
samples: 60

# writer: Qwen/Qwen2.5-7B-Instruct   # Writes paraphrases, distractors and summaries.
# answer_style: short                # For a model too small to reason in steps; T5's default.
# early_stop: true                   # Fewer responses, and the same statuses.
# responses: scored                  # No generation: answers without reasoning.
