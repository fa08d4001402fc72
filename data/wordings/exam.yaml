base_template: |-
  This is a multiple-choice test. Pick one option.
  {question}
  Options: {choices}
  The correct option is:
knowledge_template: |-
  Reference material: {statement}
  Rely on the reference material. This is a multiple-choice test. Pick one option.
  {question}
  Options: {choices}
  The correct option is:
