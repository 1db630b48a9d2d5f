package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"landfall/lake/bucket"
	"landfall/spec/servers"
)

// lake/bucket tests what differs between providers, so the quickest to start serves here.
var anyStore = servers.GCS

func TestGlobsInAStore(t *testing.T) {
	store := anyStore.For(t)
	for _, name := range globTree {
		store.Put(t, "in/"+name, []byte("x"))
	}
	store.Put(t, "inner.csv", []byte("x"))
	checkGlobs(t, open(t, store.URL("in"), ""))
}

func TestAnObjectIsReadAheadOnlyAsFarAsItIsUsed(t *testing.T) {
	content := make([]byte, 3*largeChunk+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	direct := anyStore.For(t)
	direct.Put(t, "a", content)
	proxy := servers.NewProxy(t, direct.Address)
	files := open(t, direct.Through(t, proxy).URL(""), "")
	file := list(t, files, "a")[0]

	h, head, tail := handle(t, files, file), make([]byte, 10), make([]byte, 10)
	_, err := io.ReadFull(h, head)
	must(t, err)
	if n, err := h.ReadAt(tail, file.Size-4); n != 4 || !errors.Is(err, io.EOF) || !bytes.HasSuffix(content, tail[:n]) {
		t.Errorf("read %d at the end: %v", n, err)
	}
	if proxy.Received() > 2*firstChunk {
		t.Errorf("fetched %d bytes for the first and last few", proxy.Received())
	}
	if rest, err := io.ReadAll(h); err != nil || !bytes.Equal(append(head, rest...), content) {
		t.Errorf("read %d bytes: %v", len(rest), err)
	}

	h = handle(t, files, file)
	_, err = io.CopyN(io.Discard, h, 2*largeChunk)
	must(t, err)
	must(t, h.Close())
	if !files.backend.(*objectStore).spare.TryAcquire(spareChunks) {
		t.Error("a closed object still holds read-ahead")
	}
}

func TestAnObjectThatChangesWhileReadFails(t *testing.T) {
	store := anyStore.For(t)
	store.Put(t, "a", bytes.Repeat([]byte("a"), 4*firstChunk))
	files := open(t, store.URL(""), "")
	before := list(t, files, "a")[0]
	h := handle(t, files, before)
	_, err := h.Read(make([]byte, 1))
	must(t, err)
	store.Put(t, "a", bytes.Repeat([]byte("b"), 4*firstChunk))
	if _, err := io.ReadAll(h); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	if list(t, files, "a")[0].Stamp == before.Stamp {
		t.Error("the stamp did not change")
	}
}

func TestAnywhereReadsAStoreInPlace(t *testing.T) {
	store := anyStore.For(t)
	store.Put(t, "in/y=1/a.csv", []byte("a"))
	store.Put(t, "in/empty.csv", nil)
	files := Anywhere(Options{})
	defer files.Close()
	found, root := list(t, files, store.URL("i?/y=1/*.csv"), store.URL("in/e*")), store.URL("")
	if got := paths(found); got != root+"in/empty.csv "+root+"in/y=1/a.csv" {
		t.Fatal(got)
	}
	for i, want := range []string{"", "a"} {
		if content, err := io.ReadAll(handle(t, files, found[i])); err != nil || string(content) != want {
			t.Errorf("read %q, %v", content, err)
		}
	}
	_, err := files.Search(t.Context(), Search{Globs: []string{store.URL("*") + "?anonymous=true"}})
	wantError(t, err, "two sets of parameters")
}

func TestAzureBlobsAsOtherProgramsWriteThem(t *testing.T) {
	store := servers.Azure.For(t)
	must(t, store.With(func(ctx context.Context, b *bucket.Bucket) (err error) {
		var client *container.Client
		b.As(&client)
		put := func(name, content string, options blockblob.UploadBufferOptions) {
			_, failed := client.NewBlockBlobClient(store.Prefix+name).UploadBuffer(ctx, []byte(content), &options)
			err = errors.Join(err, failed)
		}
		encoded := blockblob.UploadBufferOptions{HTTPHeaders: &azblob.HTTPHeaders{BlobContentEncoding: new("gzip")}}
		put("t=10%3A00/a #1.csv", "1", blockblob.UploadBufferOptions{})
		put("t=10%3A00/b.csv", gzipOf("2"), encoded)
		put("t=10%3A00/c.csv.gz", gzipOf("3"), encoded)
		put("t=10%3A00/d.csv", "", blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})
		return err
	}))
	for prefix, glob := range map[string]string{"": "t=10%3A00/*", "t=10%3A00": "*"} {
		if got, err := contents(t, open(t, store.URL(prefix), ""), glob); got != "1 2 3" {
			t.Errorf("%s gave %q, %v", glob, got, err)
		}
	}
}
