# Azure's activity log and resource logs, as Azure Monitor writes them to storage and to Event Hubs.
name: azure
match: operationName and time and resourceId
timezone: UTC
date_order: mdy
unique: true
fields:
  timestamp: time
  activity_type: operationName
  activity_group: category
  activity_status: resultType
  error_code:
    - {path: resultSignature, when: resultType = Fail*}
    - {path: properties.httpStatusCode, when: properties.httpStatusCode >= 400}
    - {path: resultSignature, when: resultSignature >= 400}
  outcome:
    # Key Vault says Success beside the status of a refusal.
    - {text: failure, when: properties.httpStatusCode >= 400}
    - {text: failure, when: resultSignature >= 400}
    - {text: failure, when: resultType >= 400}
    - {text: pending, when: resultType = Accept*}
    - resultType
    - resultSignature
    - statusCode
  parent_flow.correlation_id: correlationId
  entity.id: resourceId
  actor.id:
    - identity.claims.http://schemas.microsoft.com/identity/claims/objectidentifier
    - identity.claim.http://schemas.microsoft.com/identity/claims/objectidentifier
    - identity.claim.oid
    - identity.authorization.evidence.principalId
    - identity.claims.http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn
    - identity.claims.appid
    - properties.userId
  actor.actor_type: identity.authorization.evidence.principalType
  actor.role: identity.authorization.evidence.role
  actor.name: identity.claims.name
  actor.context.user_principal_name: identity.claims.http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn
  actor.context.source_ip_address: callerIpAddress
  metadata.azure_tenant_id: tenantId
---
# The activity log, as its REST API, the portal and the command line give it.
name: azure
match: operationName.value and eventTimestamp
timezone: UTC
unique: true
delivery: [submissionTimestamp]
fields:
  timestamp: eventTimestamp
  activity_id: eventDataId
  activity_type: operationName.value
  activity_group: category.value
  activity_status: status.value
  error_code: {path: subStatus.value, when: status.value = Failed}
  outcome:
    - {text: pending, when: status.value = Accepted}
    - status.value
  parent_flow.correlation_id: correlationId
  entity.type: resourceType.value
  entity.id: resourceId
  actor.id: ["claims.http://schemas.microsoft.com/identity/claims/objectidentifier", caller]
  actor.role: authorization.role
  actor.name: claims.name
  actor.context.user_principal_name: caller
  actor.context.source_ip_address: [httpRequest.clientIpAddress, claims.ipaddr]
  metadata.azure_tenant_id: tenantId
