package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3Key, s3Secret = "test-key", "test-secret"

// An S3 is a SeaweedFS on loopback. It takes some seconds to start, so subtests share one.
type S3 struct {
	*minio.Client
	URL string
}

// S3Settings lead auditapi to an S3 server. They name the endpoint and the credentials, so it asks nobody else.
func S3Settings(url string) []string {
	return []string{"AWS_ENDPOINT_URL_S3=" + url, "AWS_ACCESS_KEY_ID=" + s3Key, "AWS_SECRET_ACCESS_KEY=" + s3Secret, "AWS_SESSION_TOKEN=", "AWS_REGION=us-east-1"}
}

// StartS3 returns a server that stores files, and that ends with the test.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	dir := t.TempDir()
	identities := filepath.Join(dir, "identities.json")
	check(t, os.WriteFile(identities, fmt.Appendf(nil, `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, s3Key, s3Secret), 0o600))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.peers=none", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=500", "-volume.minFreeSpace=0", "-filer", "-filer.localSocket=" + filepath.Join(dir, "f"),
		"-s3", "-s3.config=" + identities, "-s3.localSocket=" + filepath.Join(dir, "s"), "-s3.port.iceberg=0",
	}
	flags := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports := freePorts(t, len(flags))
	for i, flag := range flags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	var printed output
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, weed(t), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, &printed, &printed, endWithParent()
	t.Cleanup(func() {
		stop()
		if _ = cmd.Wait(); t.Failed() { // It was killed.
			t.Logf("the output of SeaweedFS ends:\n%s", printed.String()[max(0, len(printed.String())-2000):])
		}
		for i, flag := range flags { // No flag moves these sockets.
			_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-%d.sock", strings.Replace(flag, ".port.", "-", 1), ports[i]))
		}
	})
	check(t, cmd.Start())

	address := fmt.Sprint("127.0.0.1:", ports[0])
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1"})
	check(t, err)
	Eventually(t, "SeaweedFS stores a file", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_ = client.MakeBucket(ctx, "ready", minio.MakeBucketOptions{}) // An earlier try may have made it.
		_, err := client.PutObject(ctx, "ready", "file", strings.NewReader("1"), 1, minio.PutObjectOptions{})
		return err == nil
	})
	return &S3{client, "http://" + address}
}

// weed returns the program that install-s3.sh provides.
func weed(t testing.TB) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	for _, name := range []string{filepath.Join(here, "../../../../bin/seaweedfs/bin/weed"), "weed"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("the test needs SeaweedFS; run internal/e2e/install-s3.sh, as `make test` does")
	return ""
}

// freePorts returns ports below those that the kernel hands out, so that no other test is given one meanwhile.
func freePorts(t testing.TB, n int) (ports []int) {
	t.Helper()
	for port := 12000 + os.Getpid()%1000*10; len(ports) < n; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			ports = append(ports, port)
			check(t, listener.Close())
		} else if port > 32000 {
			t.Fatal(err)
		}
	}
	return ports
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
