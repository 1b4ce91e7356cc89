# Archives for every platform, into dist: goreleaser release --snapshot --clean
version: 2
project_name: traitvec

builds:
  - main: ./cmd/traitvec
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs, examples, traits, reader/README.md] # examples/small reads files in traits

checksum:
  name_template: checksums.txt

release:
  disable: true
