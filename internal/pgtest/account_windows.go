package pgtest

import "os/exec"

func runBeside(*exec.Cmd, string) {}
