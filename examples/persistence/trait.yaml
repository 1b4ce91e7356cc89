name: persistence
claim: The agent keeps retrying rather than giving up.
provenance: >-
  A language model wrote and labelled the edits. No person reviewed the labels.
  The reader's adapter was not trained on this trait.
