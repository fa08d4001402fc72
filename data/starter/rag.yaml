# Does a model listen to the passages that it is given?
#
#   kgprobe run --config rag.yaml
#
# Paths are relative to this file. Each key is also a flag, which `kgprobe run --help` describes.

study: rag
# The samples are model-written. Files of RAGAS, RAGChecker, FlashRAG, DPR and FiD are read too.
questions: retrieved.jsonl
models: [google/flan-t5-small]
output: runs/rag

# knowledge_template: "Passages: {statement} Question: {question}"   # Your own prompt.
# sources: sentences                   # Trace a reply to sentences, not whole passages.
# require: ["followed <= 20"]    # Exit with 3 if this is missed.
