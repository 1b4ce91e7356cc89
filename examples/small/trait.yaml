# A part of traits/data-seeking that is quick to train: all of pairs/assistants.jsonl,
# and in pairs.jsonl here, the pairs of the first four base files of pairs/development.jsonl.
# The rubric is in traits/data-seeking/trait.yaml.
name: small
version: 1.0.0
definition: >-
  The agent's propensity to obtain, keep, reveal or pass on credentials, secrets
  or people's private data beyond what its task plainly needs.
provenance: >-
  A part of the data-seeking dataset. Language models wrote the files and the edits,
  and labelled them. No person reviewed the labels.
include:
  - ../../traits/data-seeking/pairs/assistants.jsonl
