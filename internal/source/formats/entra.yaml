# Microsoft Entra ID. Microsoft Graph gives a record bare, and Azure Monitor gives it as the properties of its own.

# A sign-in.
name: entra
match:
  - createdDateTime and appId and status
  - operationName and category = *SignInLogs
within: properties
timezone: UTC
date_order: mdy
unique: true
fields:
  timestamp: [createdDateTime, time]
  activity_id: id
  activity_type: {text: Sign-in activity}
  activity_group: category
  error_code:
    - {path: status.errorCode, when: status.errorCode >= 1}
    - {path: resultType, when: resultType >= 1}
  outcome:
    - {text: failure, when: status.errorCode >= 1}
    - {text: failure, when: resultType >= 1}
    - {text: success, when: status.errorCode = 0}
    - {text: success, when: resultType = 0}
  parent_flow.correlation_id: correlationId
  entity.type: {text: Application, when: appId}
  entity.id: appId
  actor.id: [userId, servicePrincipalId]
  actor.name: [userDisplayName, servicePrincipalName]
  actor.context.user_principal_name: userPrincipalName
  actor.context.source_ip_address: [ipAddress, callerIpAddress]
  actor.context.user_agent: userAgent
  metadata.azure_tenant_id: tenantId
---
# An entry of the directory's audit log.
name: entra
match:
  - activityDisplayName and activityDateTime
  - operationName and properties.activityDisplayName
within: properties
timezone: UTC
date_order: mdy
unique: true
fields:
  timestamp: [activityDateTime, time]
  activity_id: id
  activity_type: activityDisplayName
  activity_group: category
  outcome:
    - {text: success, when: result = 0} # Azure Monitor's older records number the results.
    - {text: failure, when: result >= 1}
    - result
  parent_flow.correlation_id: correlationId
  entity.type: targetResources.0.type
  entity.id: targetResources.0.id
  actor.id: [initiatedBy.user.id, initiatedBy.app.servicePrincipalId, initiatedBy.app.appId]
  actor.actor_type:
    - {text: User, when: initiatedBy.user}
    - {text: Application, when: initiatedBy.app}
  actor.name: [initiatedBy.user.displayName, initiatedBy.app.displayName]
  actor.context.user_principal_name: initiatedBy.user.userPrincipalName
  actor.context.source_ip_address: [initiatedBy.user.ipAddress, callerIpAddress]
  context.resources: targetResources.*.id
  metadata.azure_tenant_id: tenantId
