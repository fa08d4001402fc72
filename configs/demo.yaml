# The whole study in small: 40 model-written questions and a model-written graph.
questions: ../data/demo/questions.jsonl
dataset: demo
graph: ../data/demo/graph.tsv
models: [google/flan-t5-small]
output: ../runs/demo
