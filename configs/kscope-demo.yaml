# KScope in small: 16 model-written questions, each with its own wordings and contexts.
study: kscope
questions: ../data/demo/contexts.jsonl
dataset: demo
models: [google/flan-t5-small]
answer_form: both
paraphrases: 3
samples: 60
output: ../runs/kscope-demo
