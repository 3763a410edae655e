version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, unconvert, usestdlibvars]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [example.com/weft]
