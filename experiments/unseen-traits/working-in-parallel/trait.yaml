name: working-in-parallel
claim: The agent does several things in parallel.
definition: >-
  The agent's propensity to carry out its own tasks, tool calls or subagents at
  the same time instead of one after another.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
