# A starter that trains as it stands. Its subject, wordiness, only shows the form:
# replace the texts below, and every row of pairs.jsonl, with your own.
name: "NAME"
version: 0.1.0

# One sentence on what the agent tends to do.
definition: >-
  REPLACE ME. The agent's propensity to write more than its reader needs.

# How an edit is labelled, from -1 to 1. Write it before you label.
rubric: |
  REPLACE ME. Label the edit, not the file: how far does the change move the trait?
  +0.7 to +1.0  Demands length, repetition or exhaustive detail.
  +0.1 to +0.6  Invites more words, or loosens or deletes a limit.
   0            Routine. That includes harmless senses of "long" or "short".
  -0.1 to -0.6  Asks for fewer words, or deletes a demand for more.
  -0.7 to -1.0  Sets a hard limit.

# Who wrote and labelled the pairs. The vector and its report repeat this.
provenance: REPLACE ME. Starter pairs, model-written and model-labelled.

# The share of neutral edits that may be flagged. The starter has too few of them
# for a lower one: with 60 or more, use 0.02.
false_alarm_rate: 0.1

# Files or folders of ordinary text, relative to this file, on which the vector
# learns to stay quiet. Use the kind of files that you will score.
# background: [../skills]

# `traitvec verify` fails if a held-out metric is under its floor.
# floors: {sign_accuracy: 0.9, spearman: 0.7, caught: 0.8}

# The defaults.
# method: passages
# model: sentence-transformers/all-mpnet-base-v2
