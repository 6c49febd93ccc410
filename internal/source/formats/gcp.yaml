# A LogEntry of Google Cloud whose payload is a google.cloud.audit.AuditLog.
name: gcp
match:
  - protoPayload.methodName
  - protoPayload.@type = *google.cloud.audit.AuditLog
within: protoPayload
unique: true
delivery: [receiveTimestamp]
fields:
  timestamp: timestamp
  activity_id: insertId
  activity_type: methodName
  activity_group: serviceName
  # The status is a google.rpc.Status, whose code 0, for OK, is usually left out.
  error_code: {path: status.code, when: status.code >= 1}
  outcome:
    - {text: failure, when: status.code >= 1}
    - {text: failure, when: severity = ERROR}
    # The sign-ins of Google Workspace have no status.
    - {text: failure, when: methodName = *.loginFailure}
    - {text: failure, when: methodName = google.login.LoginService.suspicious*}
    - {text: pending, when: operation.first = true and operation.last != true}
    - {text: success}
  parent_flow.correlation_id: operation.id
  entity.type: resource.type
  entity.id: resourceName
  actor.id: [authenticationInfo.principalEmail, authenticationInfo.principalSubject]
  actor.context.source_ip_address: requestMetadata.callerIp
  actor.context.user_agent: requestMetadata.callerSuppliedUserAgent
  context.resources: authorizationInfo.*.resource
  context.permissions: authorizationInfo.*.permission
  metadata.gcp_project: resource.labels.project_id
