package bucket

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

const (
	partBytes   = 5 << 20 // the least that S3 takes
	partsAtOnce = 2
	// SendBytes is about the most that one Send has in memory and under way.
	SendBytes = partBytes * partsAtOnce
)

// Send writes an object, which appears whole or not at all. Unless replace is
// set, it fails with fs.ErrExist if there is one.
func (b *Bucket) Send(ctx context.Context, key string, content io.Reader, replace bool) error {
	return b.watched(ctx, "write", key, func(watch watchdog) error {
		return b.Upload(watch.ctx, key, fedReader{content, watch}, &blob.WriterOptions{
			ContentType: "application/octet-stream", BufferSize: partBytes, MaxConcurrency: partsAtOnce, IfNotExist: !replace,
		})
	})
}

// Receive copies an object to w, or fails with fs.ErrNotExist.
func (b *Bucket) Receive(ctx context.Context, key string, w io.Writer) error {
	return b.watched(ctx, "read", key, func(watch watchdog) error {
		object, err := b.NewReader(watch.ctx, key, nil)
		if err != nil {
			return err
		}
		defer object.Close()
		_, err = io.Copy(w, fedReader{object, watch})
		return err
	})
}

// Remove deletes an object. One that does not exist is no error.
func (b *Bucket) Remove(ctx context.Context, key string) error {
	return b.watched(ctx, "delete", key, func(watch watchdog) error {
		if err := b.Delete(watch.ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
			return err
		}
		return nil
	})
}

func (b *Bucket) watched(ctx context.Context, verb, key string, request func(watchdog) error) error {
	watch := newWatchdog(ctx)
	defer watch.stop()
	err := request(watch)
	switch code := gcerrors.Code(err); {
	case err == nil:
		return nil
	case code == gcerrors.NotFound && verb == "read":
		err = fs.ErrNotExist
	case code == gcerrors.FailedPrecondition && verb == "write":
		err = fs.ErrExist
	default:
		err = watch.explain(err)
	}
	return fmt.Errorf("cannot %s %s%s: %w", verb, b.URL, key, err)
}

// fedReader takes each read as a sign of progress.
type fedReader struct {
	reader io.Reader
	watch  watchdog
}

func (r fedReader) Read(p []byte) (int, error) {
	r.watch.feed()
	return r.reader.Read(p)
}
