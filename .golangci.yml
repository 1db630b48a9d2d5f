version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, rowserrcheck, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
