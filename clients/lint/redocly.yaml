# Redocly's default rules, with its warnings as errors. Two of those warnings do not apply.
extends: [recommended-strict]
rules:
  info-license: off # The project names no licence.
  operation-4xx-response: off # /healthz, /readyz and /openapi.yaml refuse nobody.
