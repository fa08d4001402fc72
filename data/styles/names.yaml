# bank (inverse of atlocation) revolving door
spaces_in_concepts: true
other_inverse: inverse of {relation}
relations:
  antonym: antonym
  relatedto: relatedto
