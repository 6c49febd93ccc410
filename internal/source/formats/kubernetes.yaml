# One stage of a request to the API server of Kubernetes. The request is the flow.
name: kubernetes
match: auditID
unique: true
# The log file has these in each record, and the webhook only on the list around them.
implied: {kind: Event, apiVersion: audit.k8s.io/v1}
fields:
  timestamp: [stageTimestamp, requestReceivedTimestamp, timestamp]
  activity_type: verb
  activity_group: objectRef.apiGroup
  activity_status: stage
  error_code: {path: responseStatus.code, when: responseStatus.code >= 400}
  outcome:
    - {text: failure, when: responseStatus.status = Failure}
    - responseStatus.code
    - {text: failure, when: stage = Panic}
    - {text: pending, when: stage = RequestReceived}
  parent_flow.correlation_id: auditID
  entity.type: objectRef.resource
  entity.id:
    - {text: "{objectRef.namespace}/{objectRef.name}"}
    - objectRef.name
    # The server makes up the name of an object that is created with generateName.
    - {text: "{objectRef.namespace}/{responseObject.metadata.name}"}
    - responseObject.metadata.name
  actor.id: user.username
  actor.context.groups: user.groups
  actor.context.impersonated_user: impersonatedUser.username
  actor.context.source_ips: sourceIPs
  actor.context.user_agent: userAgent
  metadata.namespace: objectRef.namespace
  metadata.subresource: objectRef.subresource
  metadata.impersonated_user: impersonatedUser.username
