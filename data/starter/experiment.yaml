# When does a model accept the evidence in its prompt?
#
#   kgprobe run --config experiment.yaml
#
# Paths are relative to this file. Each key is also a flag, which `kgprobe run --help` describes.

# The samples are model-written. Yours may be JSONL, JSON, CSV, TSV or Parquet, or commonsenseqa/dev.
questions: questions.jsonl
# An edge list, N-Triples, or conceptnet/5.6. Leave it out if the questions have `evidence`.
graph: graph.tsv
# Hugging Face names, folders, or {url: ..., name: ...} for a server.
models: [google/flan-t5-small]
output: runs/first

# limit: 10                    # Only the first questions.
# graph_names: names.tsv       # If the graph has ids: an id and its name on each line.
# dtype: int8                  # Faster on a CPU; the run measures its own error.
# tolerance: 0.05              # Score only as many statements as that error needs.
# conditions: paper,controls   # Also tell an echo from knowledge.
