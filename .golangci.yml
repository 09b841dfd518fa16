version: "2"

run:
  tests: true

linters:
  default: none
  enable: [errcheck, govet, ineffassign, revive, staticcheck, unused]
  exclusions:
    generated: strict
    rules:
      # The C ABI has C names.
      - path: ^ui/python/main\.go
        text: var-naming
      # Expressions read like their equations when the operators need no prefix.
      - path: ^sfs/(energy|compiler|prior/spec)/
        text: dot.imports

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
