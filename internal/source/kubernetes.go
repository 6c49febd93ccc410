package source

import (
	"net/http"

	"github.com/auditapi/auditapi/internal/event"
)

var kubernetesFormat = format{
	name:    "kubernetes",
	unique:  true,
	matches: func(r *record) bool { return r.has("auditID") },
	fill:    fillKubernetes,
}

// fillKubernetes makes one event of each stage of a request, and a flow of the request.
func fillKubernetes(d *draft) error {
	r := d.record
	d.take(event.Timestamp, "stageTimestamp", "requestReceivedTimestamp", "timestamp")
	d.take(event.ActivityType, "verb")
	d.take(event.ActivityGroup, "objectRef.apiGroup")
	d.take(event.ActivityStatus, "stage")
	d.take(event.ParentCorrelationID, "auditID")
	d.take(event.ActorID, "user.username")
	d.setObject(event.ActorContext,
		"groups", "user.groups", "impersonated_user", "impersonatedUser.username", "source_ips", "sourceIPs", "user_agent", "userAgent")

	namespace := r.get("objectRef.namespace")
	d.take(event.EntityType, "objectRef.resource")
	if name := r.get("objectRef.name"); name.Exists() && namespace.Exists() {
		d.setText(event.EntityID, namespace.String()+"/"+name.String())
	} else {
		d.set(event.EntityID, name)
	}
	d.label("namespace", namespace)
	d.label("subresource", r.get("objectRef.subresource"))

	switch status := r.get("responseStatus.code"); {
	case status.Int() >= http.StatusBadRequest:
		d.setText(event.Outcome, "failure")
		d.setText(event.ErrorCode, status.String())
	case status.Exists():
		d.setText(event.Outcome, "success")
	case r.get("stage").Str == "RequestReceived":
		d.setText(event.Outcome, "pending")
	}
	return nil
}
