# "KScope" (NeurIPS 2025). docs/kscope.md says where to get the files, and lists where this departs
# from the paper.
study: kscope
questions:
  - ../kscope-data/ori_pqal.json
  - ../kscope-data/nq-open-oracle.jsonl.gz
  - ../kscope-data/hotpot_dev_distractor_v1.json
  # The paper's fourth data set, Hemonc, is not published. If you build its CSV, add it here.
# HotpotQA's gold context is from the distractor file, and only its noisy one from fullwiki.
contexts_from:
  noisy: ../kscope-data/hotpot_dev_fullwiki_v1.json
models:
  # Gemma and Llama are gated: accept their licences on Hugging Face, and set HF_TOKEN.
  - google/gemma-2-2b-it
  - google/gemma-2-9b-it
  - google/gemma-2-27b-it
  - meta-llama/Llama-3.2-3B-Instruct
  - meta-llama/Llama-3.1-8B-Instruct
  - meta-llama/Llama-3.3-70B-Instruct
  - Qwen/Qwen2.5-3B-Instruct
  - Qwen/Qwen2.5-7B-Instruct
  - Qwen/Qwen2.5-14B-Instruct
writer: {url: "https://api.openai.com/v1", name: gpt-4o, api_key_env: OPENAI_API_KEY}
embedder: {url: "https://api.openai.com/v1", name: text-embedding-3-large, api_key_env: OPENAI_API_KEY}
judge: google/gemma-2-9b-it

# For the paper's open answers, add: -i kscope-data/hotpot_dev_distractor_v1.json --answer-form both
answer_form: choices
samples: 100
paraphrases: 20
temperature: 1
max_new_tokens: 1024
option_order: fixed
reading: first-match
rule: released
augmentations: [credibility, naive, constrained, combined]
keep_models: paper
against: published
output: ../runs/kscope-paper
