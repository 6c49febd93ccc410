package: server
output: router.gen.go
generate:
  chi-server: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  overlay:
    path: ../../api/overlay.yaml
