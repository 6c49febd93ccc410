# A LogEvent of Okta's System Log.
name: okta
match: eventType and published and uuid
unique: true
fields:
  timestamp: published
  activity_id: uuid
  activity_type: eventType
  activity_status: outcome.result
  # Only some reasons are codes. The others are sentences, which may name people.
  error_code: {path: outcome.reason, when: outcome.result = FAILURE and outcome.reason = *_* and outcome.reason != * *}
  outcome: outcome.result
  parent_flow.correlation_id: transaction.id
  entity.type: target.0.type
  entity.id: target.0.id
  actor.id: actor.id
  actor.actor_type: actor.type
  actor.name: actor.displayName
  actor.context.login: actor.alternateId
  actor.context.session_id: authenticationContext.externalSessionId
  actor.context.source_ip_address: client.ipAddress
  actor.context.user_agent: client.userAgent.rawUserAgent
  context.resources: target.*.id
