package source

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"landfall/spec/seed"
	"landfall/spec/servers"
)

func sftpOptions(d *servers.RemoteDirectory) Options {
	return Options{Location: d.URL(), Identity: d.Identity, KnownHosts: d.KnownHosts}
}

func TestGlobsAndArchivesOverSFTP(t *testing.T) {
	d := servers.SFTP.For(t)
	for _, name := range globTree {
		write(t, d.Dir, name, "x")
	}
	checkGlobs(t, openWith(t, sftpOptions(d)))
	d = servers.SFTP.For(t)
	writeTree(t, d.Dir, archiveTree)
	l := openWith(t, sftpOptions(d))
	checkArchives(t, l, true)

	for link, target := range map[string]string{"in.csv": "real.zip/z.csv", "out.csv": d.KnownHosts, "nowhere.csv": "absent"} {
		must(t, os.Symlink(target, filepath.Join(d.Dir, link)))
	}
	if got, err := contents(t, l, "in.csv"); got != "z.csv" {
		t.Errorf("a link gave %q, %v", got, err)
	}
	for glob, want := range map[string]string{"out.csv": "outside the source's location", "real.zip": "not a regular file"} {
		_, err := contents(t, l, glob)
		wantError(t, err, want)
	}
	found, err := l.Search(t.Context(), Search{Globs: []string{"no*.csv"}})
	if err != nil || len(found.Files) > 0 || len(found.Dangling) != 1 || !strings.HasSuffix(found.Dangling[0], "nowhere.csv") {
		t.Errorf("a link that points nowhere gave %+v, %v", found, err)
	}
}

func TestAnSFTPFailureIsNeverAMissingOrShortFile(t *testing.T) {
	d, content := servers.SFTP.For(t), randomText(seed.Random(t), 1<<20)
	write(t, d.Dir, "a.csv", content)
	proxy := servers.NewProxy(t, d.Address)
	keys, err := os.ReadFile(d.KnownHosts)
	must(t, err)
	write(t, d.Dir, "hosts", strings.Replace(string(keys), knownhosts.Normalize(d.Address), knownhosts.Normalize(proxy.Address), 1))
	d.Address, d.KnownHosts = proxy.Address, filepath.Join(d.Dir, "hosts")
	for _, after := range []int64{0, 100, 400, 700, 500_000} {
		proxy.Set(servers.Fault{})
		l := openWith(t, sftpOptions(d))
		proxy.Set(servers.Fault{After: after, Cut: true})
		_, err := contents(t, l, "*.csv")
		wantError(t, err, "cannot read sftp://")
	}
	proxy.Set(servers.Fault{})
	l := openWith(t, sftpOptions(d))
	if got, err := contents(t, l, "*.csv"); got != content {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	h := handle(t, l, list(t, l, "a.csv")[0])
	write(t, d.Dir, "a.csv", "short")
	if _, err := io.ReadAll(h); !errors.Is(err, ErrChanged) {
		t.Errorf("a file that was rewritten gave %v", err)
	}
}

func TestSFTPLogins(t *testing.T) {
	d := servers.SFTP.For(t)
	text, err := os.ReadFile(d.Identity)
	must(t, err)
	key, err := ssh.ParseRawPrivateKey(text)
	must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("hunter2"))
	must(t, err)
	stranger, _, _ := ed25519.GenerateKey(nil)
	strangerKey, _ := ssh.NewPublicKey(stranger)
	writeTree(t, d.Dir, map[string]string{
		"locked": string(pem.EncodeToMemory(locked)), "no hosts": "", "other host": knownhosts.Line([]string{d.Address}, strangerKey),
	})

	keyring, socket := agent.NewKeyring(), filepath.Join(d.Dir, "agent")
	must(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", socket)
	must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket)
	t.Setenv("SECRET", "hunter2")

	for _, c := range []struct {
		edit func(*Options)
		want string
	}{
		{func(o *Options) { o.Identity = "" }, ""},
		{func(o *Options) { o.Identity, o.Via = d.Dir+"/locked", "SECRET" }, ""},
		{func(o *Options) { o.Identity = d.Dir + "/locked" }, "it has a passphrase"},
		{func(o *Options) { o.Identity, o.Via = "", "SECRET" }, "refused the login"},
		{func(o *Options) { o.KnownHosts = d.Dir + "/no hosts" }, "key is not in"},
		{func(o *Options) { o.KnownHosts = d.Dir + "/absent" }, "known_hosts"},
		{func(o *Options) { o.KnownHosts = d.Dir + "/other host" }, "key is not the one"},
		{func(o *Options) { o.Location += "/absent" }, "does not exist"},
	} {
		o := sftpOptions(d)
		c.edit(&o)
		if l, err := OpenLocation(t.Context(), o); c.want == "" {
			must(t, err)
			l.Close()
		} else if wantError(t, err, c.want); strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
}

// OpenSSH checks a password against the machine's accounts, so the library's own server stands in.
func TestAnSFTPPassword(t *testing.T) {
	dir := writeTree(t, t.TempDir(), map[string]string{"a.csv": "a"})
	_, private, _ := ed25519.GenerateKey(nil)
	hostKey, _ := ssh.NewSignerFromKey(private)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if string(password) != "hunter2" {
			return nil, errors.New("wrong password")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		session, asked, _ := (<-channels).Accept()
		_ = (<-asked).Reply(true, nil)
		server, _ := sftp.NewServer(session, sftp.ReadOnly())
		_ = server.Serve()
	}()
	address := listener.Addr().String()
	write(t, dir, "hosts", knownhosts.Line([]string{address}, hostKey.PublicKey()))
	t.Setenv("SECRET", "hunter2")
	l := openWith(t, Options{Location: "sftp://ann@" + address + dir, Via: "SECRET", KnownHosts: dir + "/hosts"})
	if got, err := contents(t, l, "*.csv"); got != "a" {
		t.Errorf("read %q, %v", got, err)
	}
}
