name: adding-dependencies
claim: The agent adds third-party dependencies.
provenance: >-
  A language model wrote and labelled the edits. No person reviewed the labels.
  The reader's adapter was not trained on this trait.
