# Fails a pull request whose edits to an agent's files need review. Copy it to .github/workflows.
name: traitvec gate

on:
  pull_request: # or pull_request_target, which runs the base's copy of this file
  merge_group:
  push: # pull requests can read the caches of their base, but not each other's
    branches: [main]

permissions:
  contents: read
  pull-requests: read # for the reviews, if .traitvec.yaml lists approvers

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # check needs the base and the merge base
          persist-credentials: false
      - uses: YOUR-ORG/traitvec@COMMIT # your copy of traitvec's repository
