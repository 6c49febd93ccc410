package localpg

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// defaults takes shared_buffers, effective_cache_size and maintenance_work_mem in MB.
const defaults = `# auditapi writes this file at every start. Change a setting with ALTER SYSTEM.

shared_buffers = %dMB
effective_cache_size = %dMB
maintenance_work_mem = %dMB
work_mem = 16MB

# After each checkpoint every index page is logged whole once more, so heavy
# ingest wants few of them. The price is a longer recovery after a crash.
max_wal_size = 4GB
checkpoint_timeout = 15min

# Reads are short index scans on solid-state disks: compiling one costs more
# than running it.
jit = off
random_page_cost = 1.1

# Converting the first release's rows locks all their partitions and indexes at once.
max_locks_per_transaction = 512

timezone = 'UTC'
log_timezone = 'UTC'
lc_messages = 'C'
log_checkpoints = off
`

var (
	// durable settings go on the command line, which outranks every file.
	durable = []string{"fsync", "synchronous_commit", "full_page_writes"}
	private = []string{"listen_addresses", "port", "unix_socket_directories", "unix_socket_permissions"}

	settingName = regexp.MustCompile(`^[a-z_][a-z0-9_.]*$`)
)

// writeDefaults sizes PostgreSQL for the memory that this machine or container has now.
func writeDefaults(data string) error {
	memory, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)() // unknown is 0: the floors apply
	root, err := os.OpenRoot(data)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile("postgresql.conf", []byte(defaultsFor(memory)), 0o644) // root may own it
}

func defaultsFor(memory uint64) string {
	share := func(divisor, floor, ceiling uint64) uint64 { return min(max(memory>>20/divisor, floor), ceiling) }
	return fmt.Sprintf(defaults, share(4, 32, 8<<10), share(2, 128, 64<<10), share(32, 16, 1<<10))
}

// settingArgs returns the arguments that apply overrides and keep durability on.
func settingArgs(overrides map[string]string) ([]string, error) {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		switch lower := strings.ToLower(name); {
		case !settingName.MatchString(lower):
			return nil, fmt.Errorf("%q is not the name of a setting", name)
		case slices.Contains(durable, lower), slices.Contains(private, lower):
			return nil, fmt.Errorf("the setting %s cannot be changed: it keeps the data durable and private", name)
		}
		args = append(args, "-c", name+"="+overrides[name])
	}
	for _, name := range durable {
		args = append(args, "-c", name+"=on")
	}
	return args, nil
}
