package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"landfall/lake/bucket"
)

// Read-ahead starts small, since many readers want only a header. Its large
// chunks line up with the parts that most tools upload, as a store may have to
// read a whole part to serve any of it.
const (
	firstChunk  = 256 << 10 // bytes
	largeChunk  = 8 << 20   // bytes
	maxAhead    = 6         // requests at once, for one object
	spareChunks = 8         // requests past each object's first, for one store
)

// object is the Handle of one version of an object in a store.
type object struct {
	store  *store
	listed bucket.Object
	ctx    context.Context
	cancel context.CancelFunc

	requested int64    // where the next chunk starts
	ahead     []*chunk // requested and not yet reached, in order
	current   chunk
	unread    []byte // of current
}

// chunk is a range that is being fetched in the background.
type chunk struct {
	data  []byte
	err   error
	done  chan struct{}
	spare bool // it holds one of the store's spare places
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	part := within(p, offset, o.listed.Size)
	switch err := o.store.bucket.ReadAt(o.ctx, o.listed, part, offset); {
	case errors.Is(err, bucket.ErrChanged):
		return 0, changed(o.listed.Key)
	case err != nil:
		return 0, err
	case len(part) < len(p):
		return len(part), io.EOF
	default:
		return len(p), nil
	}
}

func (o *object) Read(p []byte) (int, error) {
	if len(o.unread) == 0 && o.current.err == nil {
		o.advance()
	}
	if o.current.err != nil {
		return 0, o.current.err
	}
	n := copy(p, o.unread)
	o.unread = o.unread[n:]
	return n, nil
}

// advance waits for the next chunk, having requested those that follow it.
func (o *object) advance() {
	reusable := o.current.data
	window := min(maxAhead, 1+int(o.requested/largeChunk))
	for len(o.ahead) < window && o.requested < o.listed.Size {
		spare := len(o.ahead) > 0
		if spare && !o.store.spare.TryAcquire(1) {
			break
		}
		o.request(reusable, spare)
		reusable = nil
	}
	if len(o.ahead) == 0 {
		o.current = chunk{err: io.EOF}
		return
	}
	o.current = o.take()
	o.unread = o.current.data
}

func (o *object) request(buffer []byte, spare bool) {
	offset := o.requested
	size := min(max(firstChunk, 7*offset), largeChunk-offset%largeChunk, o.listed.Size-offset)
	if int64(cap(buffer)) < size {
		buffer = make([]byte, size)
	}
	c := &chunk{data: buffer[:size], done: make(chan struct{}), spare: spare}
	o.ahead, o.requested = append(o.ahead, c), offset+size
	go func() {
		defer close(c.done)
		_, c.err = o.ReadAt(c.data, offset)
	}()
}

func (o *object) take() chunk {
	c := o.ahead[0]
	o.ahead = append(o.ahead[:0], o.ahead[1:]...)
	<-c.done
	if c.spare {
		o.store.spare.Release(1)
	}
	return *c
}

// Digest needs no request, as every read has checked the object's version.
func (o *object) Digest() (string, error) {
	return fmt.Sprintf("%s:%d", o.listed.Digest, o.listed.Size), nil
}

func (o *object) Close() error {
	o.cancel()
	for len(o.ahead) > 0 {
		o.take()
	}
	return nil
}
