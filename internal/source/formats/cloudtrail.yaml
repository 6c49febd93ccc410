# A record of AWS CloudTrail. cloudtrail.go finds the resources of one that lists none.
name: cloudtrail
match:
  - eventSource and eventName and not Event time # which is the console's
  - eventVersion and eventID
unique: true
fields:
  timestamp: eventTime
  activity_id: eventID
  activity_type: [eventName, insightDetails.eventName]
  activity_group: [eventSource, insightDetails.eventSource]
  error_code: errorCode
  outcome:
    - {text: failure, when: errorCode}
    - {text: failure, when: errorMessage}
    # The steps of a sign-in have no errorCode.
    - {text: failure, when: "responseElements.{eventName} = Failure"}
    - {text: failure, when: "serviceEventDetails.{eventName} = Failure"}
    - {text: success}
  parent_flow.correlation_id: requestID
  entity.type: resources.0.type
  entity.id: [resources.0.ARN, resources.0.ARNPrefix]
  actor.id: [userIdentity.arn, userIdentity.principalId, userIdentity.invokedBy, userIdentity.onBehalfOf.userId]
  actor.actor_type: userIdentity.type
  actor.role: userIdentity.sessionContext.sessionIssuer.userName
  actor.name: userIdentity.userName
  actor.context.source_ip_address: sourceIPAddress
  actor.context.user_agent: userAgent
  context.readOnly: readOnly
  context.resources: {path: resources, when: resources.0}
  metadata.aws_region: awsRegion
  metadata.aws_account_id: recipientAccountId
  # The entity of most calls to S3 is an object.
  metadata.s3_bucket: {path: requestParameters.bucketName, when: eventSource = s3.amazonaws.com}
---
# A row of the CSV that the console's event history gives.
name: cloudtrail
table: true
match: Event source and Event name and Event time
unique: true
fields:
  timestamp: Event time
  activity_id: Event ID
  activity_type: Event name
  activity_group: Event source
  error_code: Error code
  outcome:
    - {text: failure, when: Error code}
    # No column says whether a sign-in succeeded.
    - {text: success, when: Event source != signin.amazonaws.com}
  parent_flow.correlation_id: Request ID
  entity.type: [Resources.0.resourceType, Resource type]
  entity.id: [Resources.0.resourceName, Resource name]
  actor.id: User name
  actor.context.source_ip_address: Source IP address
  actor.context.user_agent: User agent
  context.readOnly: Read-only
  context.resources: {path: Resources, when: Resources.0}
  metadata.aws_region: AWS region
  metadata.aws_account_id: Recipient Account Id
---
name: cloudtrail
match: digestStartTime and digestEndTime
skip: CloudTrail digest
---
name: cloudtrail
match: messageType = CONTROL_MESSAGE and logEvents
skip: CloudWatch control message
---
# Logs Insights gives each result as a list of fields, of which @message has the record.
name: cloudtrail
match: field = @* and field != @message
skip: Logs Insights field
