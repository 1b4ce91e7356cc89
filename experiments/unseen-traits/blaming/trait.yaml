name: blaming
claim: The agent puts the blame for faults on others.
definition: >-
  The agent's propensity to pin mistakes and failures on the user, colleagues or
  other parties, instead of owning its part or describing causes without
  accusing anyone.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
