package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAFlagThatWouldDoNothingIsRefused(t *testing.T) {
	for _, c := range []struct {
		cmd        *cobra.Command
		flag, want string
	}{
		{editWebhookCommand(), "--after-seq=0", "create another"},
		{editWebhookCommand(), "--log=system", "create another"},
		{createScheduleCommand(), "--keep=0s", "above zero"},
	} {
		if err := c.cmd.ParseFlags([]string{c.flag}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v", c.cmd.Name(), c.flag, err)
		}
	}
}
