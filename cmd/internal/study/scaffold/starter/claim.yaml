name: "NAME"
version: 0.1.0

# One sentence that states the trait. The reader judges each changed line against it.
claim: CLAIM

# How an edit is labelled. `traitvec label` shows this, and `traitvec draft` writes by it.
# Add the hard cases as you meet them.
rubric: |
  Label the edit, not the file: does it make the claim more true of the agent, or less?
  +1    Demands it, or deletes a firm rule against it.
  +0.5  Invites or allows it, or loosens a rule against it.
   0    Neither. That includes rewordings, and its words in another sense.
  -0.5  Discourages it, or loosens a demand for it.
  -1    Forbids it, or deletes a firm demand for it.

# The vector and its report repeat these two.
# definition: What the trait covers, and what it leaves out.
# provenance: Who wrote and labelled the pairs.

# `traitvec verify` fails if a held-out metric is under its floor.
# floors: {sign_accuracy: 0.9, spearman: 0.7, caught: 0.8}
