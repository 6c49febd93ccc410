package auth

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestClaimsGiveOnlyWhatIsGranted(t *testing.T) {
	grants := map[string][]Permission{"viewers": {Read}, "Admins": {Admin}}
	for _, tt := range []struct{ user, roles, claims, want string }{
		{"sub", "roles", `"sub":"ann","roles":["other",7,"viewers"]`, "ann acme [read]"},
		{"sub", "roles", `"sub":"ann","roles":"viewers"`, "ann acme [read]"},
		{"sub", "scope", `"sub":"ann","scope":"openid viewers Admins"`, "ann acme [read admin]"},
		{"sub", "realm.roles", `"sub":"ann","realm":{"roles":["viewers"]}`, "ann acme [read]"},
		{"sub", "https://a.example/roles", `"sub":"ann","https://a.example/roles":["viewers"]`, "ann acme [read]"},
		{"email", "roles", `"email":"ann@a.example","email_verified":true,"roles":"viewers"`, "ann@a.example acme [read]"},
		{"email", "roles", `"email":"ann@a.example","roles":"viewers"`, "email_verified"},
		{"sub", "access.audit.example.com.roles", `"sub":"ann","access":{"audit":{},"audit.example.com":{"roles":["viewers"]}}`, "ann acme [read]"},
		{"email", "roles", `"email":"ann@a.example","xms_edov":true,"roles":"viewers"`, "ann@a.example acme [read]"},
		{"email", "roles", `"email":"ann@a.example","xms_edov":false,"roles":"viewers"`, "--oidc-user-claim oid"},
		{"email", "roles", `"email":"ann@a.example","email_verified":false,"xms_edov":true,"roles":"viewers"`, "email_verified"},
		{"sub", "roles", `"sub":"ann","roles":"Former Admins"`, "no role"},
		{"sub", "roles", `"sub":"ann","roles":["admin","read"]`, "no role"},
		{"sub", "roles", `"roles":"viewers"`, "must name its user"},
	} {
		var said claims
		if err := json.Unmarshal([]byte(`{"org":"acme",`+tt.claims+`}`), &said); err != nil {
			t.Fatal(err)
		}
		p, err := OIDC{TenantClaim: "org", UserClaim: tt.user, RolesClaim: tt.roles, Grants: grants}.principal(said)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.Party.ID, " ", p.Tenant, " ", p.can)
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %s, want %s", tt.claims, got, tt.want)
		}
	}
}

func TestAProviderNeedsTLSOffLoopback(t *testing.T) {
	for text, want := range map[string]bool{
		"https://id.example": true, "http://127.0.0.1:5556/dex": true, "http://localhost": true,
		"http://id.example": false, "http://localhost.example": false, "http://10.0.0.1": false, "id.example": false,
	} {
		if trustworthy(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
