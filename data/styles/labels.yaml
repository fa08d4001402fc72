# revolving_door (AtLocation) bank
spaces_in_concepts: false
other_inverse: inverse of {relation}
relations:
  antonym: Antonym
  atlocation: [AtLocation, inverse of AtLocation]
  capableof: [CapableOf, inverse of CapableOf]
  causes: [Causes, inverse of Causes]
  createdby: [CreatedBy, inverse of CreatedBy]
  desires: [Desires, inverse of Desires]
  hascontext: [HasContext, inverse of HasContext]
  hasproperty: [HasProperty, inverse of HasProperty]
  hassubevent: [HasSubevent, inverse of HasSubevent]
  isa: [IsA, inverse of IsA]
  madeof: [MadeOf, inverse of MadeOf]
  notcapableof: [NotCapableOf, inverse of NotCapableOf]
  notdesires: [NotDesires, inverse of NotDesires]
  partof: [PartOf, inverse of PartOf]
  receivesaction: [ReceivesAction, inverse of ReceivesAction]
  relatedto: RelatedTo
  usedfor: [UsedFor, inverse of UsedFor]
negations:
  notcapableof: [CapableOf, inverse of CapableOf]
  notdesires: [Desires, inverse of Desires]
