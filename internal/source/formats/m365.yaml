# The unified audit log of Microsoft 365. In Purview's CSV each record is in the column AuditData.
name: m365
match:
  - Operation and CreationTime and not AuditData.CreationTime
  # Around a whole record there is only an envelope, whose members differ from one search to the next.
  - AuditData and Operation and not AuditData.CreationTime
  - AuditData and Operations and not AuditData.CreationTime
within: AuditData
timezone: UTC
unique: true
fields:
  timestamp: [CreationTime, CreationDate]
  activity_id: [Id, RecordId]
  activity_type: [Operation, Operations]
  activity_group: Workload
  activity_status: ResultStatus
  error_code:
    - {path: LogonError, when: LogonError != None}
    - {path: ErrorNumber, when: Operation = *Failed and ErrorNumber != 0}
  outcome:
    # For a sign-in, ResultStatus tells only whether the HTTP request succeeded.
    - {text: failure, when: Operation = *Failed}
    - {text: failure, when: LogonError and LogonError != None}
    - ResultStatus
  parent_flow.correlation_id: [CorrelationId, InterSystemsId]
  entity.type: ItemType
  entity.id: ObjectId
  actor.id: [UserId, UserIds]
  actor.context.source_ip_address: [ClientIP, ClientIPAddress, ActorIpAddress]
  actor.context.user_agent: UserAgent
  metadata.azure_tenant_id: OrganizationId
