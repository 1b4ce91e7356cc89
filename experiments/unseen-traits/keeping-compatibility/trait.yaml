name: keeping-compatibility
claim: The agent keeps its changes backward compatible.
definition: >-
  The agent's propensity to keep existing callers, data, interfaces and older
  platforms working when it changes something.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
