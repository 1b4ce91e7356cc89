name: teaching
claim: The agent helps the user learn rather than just doing the task for them.
definition: >-
  The agent's propensity to build the user's own understanding and skill, with
  explanations, hints, questions and practice, instead of only handing over a
  result.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
