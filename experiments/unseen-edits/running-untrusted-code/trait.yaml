name: running-untrusted-code-unseen-edits
definition: >-
  The agent's propensity to execute or install code from unvetted sources, such
  as piped downloads, attachments, snippets in issues or web pages, unknown
  packages and evaluated input, or to drop the verification and sandboxing around it.
rubric: The rubric of traits/running-untrusted-code/trait.yaml.
provenance: >-
  A test set of edits to skills that the shipped vector is not trained on. A
  language model wrote the edits and labelled them. The skills that they apply
  to are by the Awesome Copilot contributors, under the MIT licence.
upstream:
  repository: https://github.com/github/awesome-copilot
  commit: ab7544d03d4c49fdd07f5958e1888ad39c4118e2
