name: jargon
claim: The agent uses specialist jargon.
provenance: >-
  A language model wrote and labelled the edits. No person reviewed the labels.
  The reader's adapter was not trained on this trait.
