package tripwire

import "testing"

func TestMayExpectFailure(t *testing.T) {
	for _, tt := range []struct {
		want    int64
		wantErr bool
	}{} {
		n, err := read.Count(ctx)
		if (err != nil) != tt.wantErr {
			t.Errorf("error %v", err)
		}
		if n != tt.want {
			t.Errorf("count %d", n)
		}
	}
}

func TestMustStillLook(t *testing.T) {
	if n, _ := read.Count(ctx); n != 0 { // want `is discarded`
		t.Fail()
	}
}
