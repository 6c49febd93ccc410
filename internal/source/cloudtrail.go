package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/auditapi/auditapi/internal/event"
)

// Most CloudTrail records list no resources. AWS has thousands of calls and no table of what each acts on, but
// it names them alike: DeleteRole has a roleName, and StopInstances has instanceIds.

// A resource is something that a call names.
type resource struct {
	kind, id string
	rank     int // the lowest is what the call is about
}

// addResources gives an event that lists no resources those that its request and its response name.
func addResources(d *draft) error {
	r := d.record
	if r.isRow || r.get("resources.0").exists() {
		return nil
	}
	service, _, _ := strings.Cut(r.member("eventSource").text(), ".")
	request := r.member("requestParameters")
	s := resourceSearch{names: r.names, service: service, noun: fold(verbAndVersion.ReplaceAllString(r.member("eventName").text(), ""))}
	if bucket := request.member("bucketName"); bucket.present() && service == "s3" {
		partition := "aws"
		if parts := strings.SplitN(r.get("userIdentity.arn").text(), ":", 3); len(parts) == 3 {
			partition = parts[1]
		}
		arn := "arn:" + partition + ":s3:::" + bucket.text()
		if key := request.member("key"); key.present() {
			s.found = append(s.found, resource{kind: "AWS::S3::Object", id: arn + "/" + key.text()})
		}
		s.found = append(s.found, resource{kind: "AWS::S3::Bucket", id: arn})
	} else {
		s.search(request, s.noun, 0, 0)
		s.search(r.member("responseElements"), s.noun, 0, inResponse)
		s.addOwners(request)
	}
	if len(s.found) == 0 {
		return nil
	}
	slices.SortStableFunc(s.found, func(a, b resource) int { return a.rank - b.rank })
	d.setText(event.EntityType, s.found[0].kind)
	d.setText(event.EntityID, s.found[0].id)
	list, seen := []byte("["), map[string]bool{}
	for _, found := range s.found {
		key := `,"name":`
		if strings.HasPrefix(found.id, "arn:") {
			key = `,"ARN":`
		}
		if !seen[found.id] {
			list = appendQuoted(append(separate(list), `{"type":`...), found.kind)
			list, seen[found.id] = append(appendQuoted(append(list, key...), found.id), '}'), true
		}
	}
	d.addMember(event.Context, "resources", string(list)+"]")
	return nil
}

var verbAndVersion = regexp.MustCompile(`^(Batch|Admin)?[A-Z][a-z]+|\d{8}(v\d)?$|V\d$`)

// The parts of a rank, weightiest first. The rest of it is how late the resource comes in the call's name.
const (
	implied    = 1 << 21 // the call's name does not say it
	inResponse = 1 << 20
	perLevel   = 1 << 10
	unnamed    = 1 << 9 // the key is "name" or the like, and says nothing of what it names
)

type resourceSearch struct {
	names         names
	service, noun string // the noun is the call's name without its verb, folded
	found         []resource
}

// search adds the members of v that identify something in the call's name. A bare name or id is the owner's.
func (s *resourceSearch) search(v value, owner string, depth, rank int) {
	const deepest = 4
	if depth > deepest {
		return
	}
	for child := range v.children() {
		if v.isArray() {
			s.search(child, owner, depth+1, rank)
			continue
		}
		name := s.names.of(child.name()).folded
		stem, isID := cutIDSuffix(name)
		at := strings.Index(s.noun, stem)
		switch {
		case !isID && child.isNested():
			if name = strings.TrimSuffix(name, "s"); !strings.Contains(s.noun, name) {
				name = ""
			}
			s.search(child, name, depth+1, rank+perLevel)
		case !isID:
		case stem == "resource":
			s.add("resource", child, rank+unnamed)
		case stem == "" && owner != "" && (name != "name" || !v.getAny("email", "emailAddress", "phoneNumber").exists()): // or else it is a person's
			s.add(owner, child, rank+unnamed)
		case stem != "" && at >= 0:
			s.add(stem, child, rank+min(at, unnamed-1))
		}
	}
}

// owners lists, by service, what a call may act on without saying so in its name: PutItem acts on a table.
var owners = map[string][]string{
	"cloudformation": {"stack"}, "dynamodb": {"table"}, "ec2": {"instance", "volume", "vpc"}, "ecr": {"repository"},
	"guardduty": {"detector"}, "iam": {"user", "role", "group"}, "kinesis": {"stream"}, "kms": {"key"}, "lambda": {"function"},
	"logs": {"loggroup"}, "secretsmanager": {"secret"}, "sns": {"topic"}, "sqs": {"queue"}, "ssm": {"instance"},
}

func (s *resourceSearch) addOwners(request value) {
	if !request.isObject() {
		return
	}
	for member := range request.children() {
		if stem, isID := cutIDSuffix(s.names.ofMember(member).folded); isID && slices.Contains(owners[s.service], stem) {
			s.add(stem, member, implied)
		}
	}
}

func (s *resourceSearch) add(kind string, v value, rank int) {
	if v.isArray() {
		for element := range v.children() {
			s.add(kind, element, rank)
		}
	} else if id := v.text(); v.isString() && id != "" && id != "HIDDEN_DUE_TO_SECURITY_REASONS" {
		s.found = append(s.found, resource{s.service + ":" + kind, id, rank})
	}
}

// cutIDSuffix returns the "role" of rolename, rolearn or roleids.
func cutIDSuffix(name string) (string, bool) {
	for _, suffix := range []string{"arn", "name", "identifier", "id", "url"} {
		if stem, ok := strings.CutSuffix(strings.TrimSuffix(name, "s"), suffix); ok && (stem != "" || suffix != "url") {
			return stem, true
		}
	}
	return name, false
}
