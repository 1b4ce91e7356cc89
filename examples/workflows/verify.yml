# Fails when a committed vector does not regenerate from its dataset. Copy it to .github/workflows.
name: traitvec verify

on:
  pull_request:
    paths: ["traits/**"]
  push:
    branches: [main]
    paths: ["traits/**"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: YOUR-ORG/traitvec@COMMIT # your copy of traitvec's repository
        with:
          verify: |
            traits/my-trait
