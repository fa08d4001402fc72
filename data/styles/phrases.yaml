# revolving door (is located at) bank
spaces_in_concepts: true

# A relation that is not listed reads as its own name, and backwards as this.
other_inverse: inverse of {relation}

# [forward, inverse], or one wording for a symmetric relation.
relations:
  antonym: is the opposite of
  atlocation: [is located at, is the location of]
  capableof: [is capable of, can be done by]
  causes: [causes, is caused by]
  createdby: [is created by, creates]
  desires: [desires, is desired by]
  hascontext: [is used in the context of, is a context of]
  hasproperty: [has the property, is a property of]
  hassubevent: [involves, is a step in]
  isa: [is a kind of, includes]
  madeof: [is made of, is used to make]
  notcapableof: [is not capable of, cannot be done by]
  notdesires: [does not desire, is not desired by]
  partof: [is part of, has]
  receivesaction: [can be, can be done to]
  relatedto: is related to
  usedfor: [is used for, is done with]

# For the `corrupt` control. A relation that is not listed reads as this.
other_negation: not {wording}
negations:
  antonym: is not the opposite of
  atlocation: [is not located at, is not the location of]
  capableof: [is not capable of, cannot be done by]
  causes: [does not cause, is not caused by]
  createdby: [is not created by, does not create]
  desires: [does not desire, is not desired by]
  hascontext: [is not used in the context of, is not a context of]
  hasproperty: [does not have the property, is not a property of]
  hassubevent: [does not involve, is not a step in]
  isa: [is not a kind of, does not include]
  madeof: [is not made of, is not used to make]
  notcapableof: [is capable of, can be done by]
  notdesires: [desires, is desired by]
  partof: [is not part of, does not have]
  receivesaction: [cannot be, cannot be done to]
  relatedto: is not related to
  usedfor: [is not used for, is not done with]
