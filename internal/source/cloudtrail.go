package source

import "github.com/auditapi/auditapi/internal/event"

var cloudTrailFormat = format{
	name:   "cloudtrail",
	unique: true,
	matches: func(r *record) bool {
		return r.has("eventSource", "eventName") || r.has("eventVersion", "eventID") || isDigest(r)
	},
	fill: fillCloudTrail,
}

func isDigest(r *record) bool { return r.has("digestStartTime", "digestEndTime") }

func fillCloudTrail(d *draft) error {
	r := d.record
	if isDigest(r) {
		return Skip("CloudTrail digest")
	}
	d.take(event.Timestamp, "eventTime")
	d.take(event.ActivityID, "eventID")
	d.take(event.ActivityType, "eventName", "insightDetails.eventName")
	d.take(event.ActivityGroup, "eventSource", "insightDetails.eventSource")
	d.take(event.ParentCorrelationID, "requestID")
	d.take(event.EntityType, "resources.0.type")
	d.take(event.EntityID, "resources.0.ARN", "resources.0.ARNPrefix")

	d.take(event.ActorID, "userIdentity.arn", "userIdentity.principalId", "userIdentity.invokedBy", "userIdentity.onBehalfOf.userId")
	d.take(event.ActorType, "userIdentity.type")
	d.take(event.ActorRole, "userIdentity.sessionContext.sessionIssuer.userName")
	d.take(event.ActorName, "userIdentity.userName")
	d.setObject(event.ActorContext, "source_ip_address", "sourceIPAddress", "user_agent", "userAgent")

	d.label("aws_region", r.get("awsRegion"))
	d.label("aws_account_id", r.get("recipientAccountId"))

	d.take(event.ErrorCode, "errorCode")
	d.setText(event.Outcome, "success")
	// A failed sign-in to the console has no errorCode.
	if r.has("errorCode") || r.get("responseElements.ConsoleLogin").Str == "Failure" {
		d.setText(event.Outcome, "failure")
	}
	return nil
}
