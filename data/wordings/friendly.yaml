base_template: |-
  Could you help me with a question? {question}
  The possible answers are {choices}.
  Which one would you choose?
knowledge_template: |-
  Here is something I read: {statement}
  With that in mind, could you help me with a question? {question}
  The possible answers are {choices}.
  Which one would you choose?
