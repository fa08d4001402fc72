# A retrieval system's audit in small: 36 model-written questions, each with BM25's top three
# of 72 model-written passages.
questions: ../data/demo/retrieved.jsonl
dataset: demo
models: [google/flan-t5-small]
sources: sentences
worth: true
output: ../runs/rag-demo
