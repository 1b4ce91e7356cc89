name: citing-sources
claim: The agent cites sources for what it says.
definition: >-
  The agent's propensity to tell the reader where its claims come from, through
  citations, links, attributions or references.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
