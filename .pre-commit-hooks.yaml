- id: traitvec
  name: traitvec check
  description: Stops a commit whose edits to an agent's files move a behavioural trait.
  entry: traitvec check --staged
  language: golang
  # check finds the files itself: pre-commit would leave out deletions, and split renames.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
