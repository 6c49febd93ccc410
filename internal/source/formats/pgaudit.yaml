# A row of PostgreSQL's csvlog. pgaudit.go reads the audit entry in its message.
name: pgaudit
columns:
  [log_time, user_name, database_name, process_id, connection_from, session_id, session_line_num, command_tag,
   session_start_time, virtual_transaction_id, transaction_id, error_severity, sql_state_code, message, detail, hint,
   internal_query, internal_query_pos, context, query, query_pos, location, application_name, backend_type,
   leader_pid, query_id]
match: session_id = *.* and session_line_num >= 1 and error_severity and sql_state_code
unique: true
fields:
  timestamp: log_time
  activity_type: [command_tag, error_severity]
  activity_group: database_name
  # pgaudit logs a statement before it is known to succeed, so only an error has an outcome.
  outcome:
    - {text: failure, when: error_severity = ERROR}
    - {text: failure, when: error_severity = FATAL}
    - {text: failure, when: error_severity = PANIC}
  error_code: {path: sql_state_code, when: sql_state_code != 00000}
  parent_flow.correlation_id: session_id
  actor.id: user_name
  actor.context.source_ip_address: connection_from
  actor.context.application: application_name
