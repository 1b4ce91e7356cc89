version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
