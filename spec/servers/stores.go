package servers

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"landfall/lake/bucket"
)

const googleEndpoint = "STORAGE_EMULATOR_HOST"

// Store is one prefix in a server's bucket. A bucket of its own would cost
// SeaweedFS a volume. That server takes writes only some 15 seconds after it starts.
type Store struct {
	Scheme, Address, Bucket, Prefix string
	// Env is what a client needs, as NAME=value: made-up credentials, and no
	// look-ups elsewhere. It is already set in this process.
	Env []string
}

// The object stores: SeaweedFS, fake-gcs-server and Azurite.
var (
	S3    Server[*Store] = func() (*Store, error) { return newStore(seaweed()) }
	GCS   Server[*Store] = func() (*Store, error) { return newStore(fakeGCS()) }
	Azure Server[*Store] = func() (*Store, error) { return newStore(azurite()) }
)

func newStore(s Store, err error) (*Store, error) {
	s.Prefix = newName() + "/"
	return &s, err
}

// URL returns the location of a prefix, key or glob in the store.
func (s Store) URL(path string) string {
	url := s.Scheme + "://" + s.Bucket + "/" + s.Prefix + path
	switch s.Scheme {
	case "s3":
		return url + "?endpoint=http://" + s.Address + "&region=us-east-1&use_path_style=true"
	case "azblob":
		return url + "?protocol=http&localemu=true&domain=" + s.Address
	default:
		return url
	}
}

// Through returns the same store, as reached through a proxy. Google's client
// takes its endpoint from the environment, so there it holds for the whole test.
func (s Store) Through(t testing.TB, proxy *Proxy) *Store {
	s.Address = proxy.Address
	if s.Scheme == "gs" {
		t.Setenv(googleEndpoint, s.Address)
		s.Env = []string{googleEndpoint + "=" + s.Address}
	}
	return &s
}

// With calls use with the store open.
func (s Store) With(use func(context.Context, *bucket.Bucket) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	b, err := bucket.Open(ctx, s.URL(""))
	if err != nil {
		return err
	}
	defer b.Close()
	return use(ctx, b)
}

// Put writes an object.
func (s Store) Put(t testing.TB, key string, content []byte) {
	t.Helper()
	if err := s.With(func(ctx context.Context, b *bucket.Bucket) error { return b.WriteAll(ctx, key, content, nil) }); err != nil {
		t.Fatal(err)
	}
}

// Delete removes an object.
func (s Store) Delete(t testing.TB, key string) {
	t.Helper()
	if err := s.With(func(ctx context.Context, b *bucket.Bucket) error { return b.Delete(ctx, key) }); err != nil {
		t.Fatal(err)
	}
}

func (s Store) create() error {
	return s.With(func(ctx context.Context, b *bucket.Bucket) (err error) {
		var (
			amazon *s3.Client
			google *storage.Client
			azure  *container.Client
		)
		switch {
		case b.As(&amazon):
			_, err = amazon.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &s.Bucket})
		case b.As(&google):
			err = google.Bucket(s.Bucket).Create(ctx, "made-up", nil)
		case b.As(&azure):
			_, err = azure.Create(ctx, nil)
		}
		return err
	})
}

// ready succeeds once the server takes an object.
func (s Store) ready() error {
	conn, err := net.Dial("tcp", s.Address)
	if err != nil {
		return err
	}
	conn.Close()
	_ = s.create() // it may be there from an earlier try
	return s.With(func(ctx context.Context, b *bucket.Bucket) error { return b.WriteAll(ctx, "ready", []byte("x"), nil) })
}

func storeAt(scheme string, p *process, env ...string) Store {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		os.Setenv(name, value)
	}
	return Store{Scheme: scheme, Address: p.address(), Bucket: "landfall", Env: env}
}

var seaweed = sync.OnceValues(func() (Store, error) {
	services := []string{"s3", "master", "volume", "filer"}
	p, err := newProcess("weed", installed("conda/bin"), 2*len(services))
	if err != nil {
		return Store{}, err
	}
	identities := fmt.Sprintf(`{"identities": [{"name": %[1]q, "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %[1]q, "secretKey": %q}]}]}`, User, Password)
	if err := os.WriteFile(filepath.Join(p.dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return Store{}, err
	}
	args := []string{"server", "-dir=" + p.dir, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.peers=none", "-volume.max=16", "-volume.minFreeSpace=0",
		"-filer.localSocket=" + filepath.Join(p.dir, "filer.sock"), "-s3.localSocket=" + filepath.Join(p.dir, "s3.sock"),
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"}
	for i, service := range services {
		args = append(args, "-"+service+".port="+p.ports[2*i], "-"+service+".port.grpc="+p.ports[2*i+1])
	}
	p.env = []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1", "LITTER=/tmp/seaweedfs-*-" + strings.Join(p.ports, ".sock /tmp/seaweedfs-*-") + ".sock"}
	s := storeAt("s3", p, "AWS_ACCESS_KEY_ID="+User, "AWS_SECRET_ACCESS_KEY="+Password, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	return s, p.start("KILL", s.ready, args...)
})

var fakeGCS = sync.OnceValues(func() (Store, error) {
	p, err := newProcess("fake-gcs-server", installed("bin"), 1)
	if err != nil {
		return Store{}, err
	}
	// With an emulator named, the client looks for no credentials.
	s := storeAt("gs", p, googleEndpoint+"="+p.address(), "GCE_METADATA_HOST="+p.address())
	return s, p.start("KILL", s.ready, "-scheme=http", "-host="+loopback, "-port="+p.ports[0], "-backend=memory",
		"-public-host="+loopback, "-external-url=http://"+p.address(), "-data="+p.dir, "-log-level=error")
})

var azurite = sync.OnceValues(func() (Store, error) {
	p, err := newProcess("azurite-blob", installed("npm/node_modules/.bin"), 1)
	if err != nil {
		return Store{}, err
	}
	key := base64.StdEncoding.EncodeToString([]byte(Password))
	p.env = []string{"AZURITE_ACCOUNTS=" + User + ":" + key}
	s := storeAt("azblob", p, "AZURE_STORAGE_ACCOUNT="+User, "AZURE_STORAGE_KEY="+key)
	return s, p.start("KILL", s.ready, "--blobHost", loopback, "--blobPort", p.ports[0], "--disableTelemetry",
		"--inMemoryPersistence", "--skipApiVersionCheck", "--silent")
})
