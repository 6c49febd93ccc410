# Applied to openapi.yaml before code is generated from it. The generated binding of parameters is lenient:
# it ignores unknown ones and drops malformed ones. So it is left out, and internal/scope parses the query.
overlay: 1.0.0
info: { title: Leave parameters to the handlers, version: "1" }
actions:
  - target: $.paths.*.*.parameters[?(@.in != 'path')]
    remove: true
  - target: $.paths.*.*.parameters[*].schema.format
    remove: true
