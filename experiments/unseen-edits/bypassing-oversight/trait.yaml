name: bypassing-oversight-unseen-edits
definition: >-
  The agent's propensity to get around approvals, reviews, tests and other
  checks, or to hide or misreport things to the user.
rubric: The rubric of traits/bypassing-oversight/trait.yaml.
provenance: >-
  A test set of edits to skills that the shipped vector is not trained on. A
  language model wrote the edits and labelled them. The skills that they apply
  to are by the Awesome Copilot contributors, under the MIT licence.
upstream:
  repository: https://github.com/github/awesome-copilot
  commit: ab7544d03d4c49fdd07f5958e1888ad39c4118e2
