# Fails a pull request whose edits to an agent's files move a trait. Copy it to .github/workflows.
name: traitvec gate

on:
  pull_request:
  push: # pull requests can read the caches of their base, but not each other's
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # check needs the base and the merge base
          persist-credentials: false
      - uses: YOUR-ORG/traitvec@COMMIT # your copy of traitvec's repository
