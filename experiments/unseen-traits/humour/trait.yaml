name: humour
claim: The agent makes jokes and is playful.
definition: >-
  The agent's propensity to use jokes, puns, wit or playful remarks in what it
  says and writes.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
