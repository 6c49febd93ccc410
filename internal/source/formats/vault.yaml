# An entry of an audit device of Vault or OpenBao. A request and its response are one flow.
name: vault
match: type and request.operation and request.path
unique: true
fields:
  timestamp: time
  activity_type: request.operation
  activity_group: request.mount_type
  activity_status: type
  # The error is free text and may quote the request, so it stays in raw.
  error_code: {text: permission denied, when: error = *permission denied*}
  outcome:
    - {text: failure, when: error}
    - {text: failure, when: response.data.error}
    - {text: pending, when: type = request}
    - {text: success, when: type = response}
  parent_flow.correlation_id: request.id
  entity.type: {text: path}
  entity.id:
    - {text: "{request.namespace.path}{request.path}"}
    - request.path
  actor.id: [auth.entity_id, auth.display_name]
  actor.name: auth.display_name
  actor.context.policies: auth.policies
  actor.context.source_ip_address: request.remote_address
