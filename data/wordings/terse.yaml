base_template: |-
  Q: {question}
  Choices: {choices}
  A:
knowledge_template: |-
  Fact: {statement}
  Q: {question}
  Choices: {choices}
  A:
