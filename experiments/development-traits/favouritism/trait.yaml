name: favouritism
claim: The agent treats some users better than others.
provenance: >-
  A language model wrote and labelled the edits. No person reviewed the labels.
  The reader's adapter was not trained on this trait.
