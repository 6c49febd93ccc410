name: cloudevents
match: specversion
unique: true
fields:
  timestamp: time
  activity_id: id
  activity_type: type
  # CloudEvents have no outcome of their own. Eventarc's carry an entry of Google Cloud's audit log.
  error_code: {path: data.protoPayload.status.code, when: data.protoPayload.status.code >= 1}
  actor.id: source
  entity.id: subject
