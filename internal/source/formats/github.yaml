# The audit log of a GitHub organisation or enterprise. It records what was done, so most entries are successes.
name: github
match:
  - action and _document_id
  - action = *.* and @timestamp >= 1 and actor
  - action = *.* and created_at >= 1 and actor and org
unique: true
fields:
  timestamp: ["@timestamp", created_at]
  activity_id: _document_id
  activity_type: action
  error_code: {path: status_code, when: status_code >= 400}
  outcome:
    - {text: failure, when: action = *failed*}
    - {text: failure, when: action = *_failure}
    - {text: failure, when: action = *.rejected_*}
    - status_code
    - conclusion
    - {text: success}
  parent_flow.correlation_id: request_id
  entity.type:
    - {text: repository, when: repo}
    - {text: repository, when: repository}
    - {text: team, when: team}
    - {text: user, when: user}
    - {text: organization, when: org}
    - {text: enterprise, when: business}
  entity.id: [repo, repository, team, user, org, business]
  actor.id: actor
  actor.context.source_ip_address: actor_ip
  actor.context.user_agent: user_agent
  metadata.org: org
  metadata.user: user
