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
