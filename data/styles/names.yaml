# bank (inverse of atlocation) revolving door
spaces_in_concepts: true
other_inverse: inverse of {relation}
relations:
  antonym: antonym
  relatedto: relatedto
negations:
  notcapableof: [capableof, inverse of capableof]
  notdesires: [desires, inverse of desires]
