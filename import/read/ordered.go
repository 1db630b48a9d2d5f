package read

import (
	"errors"
	"io"
	"sync"
)

// CursorIn is Cursor or, if inOrder, returns the pass's only cursor, which gives the rows in
// source order. Workers then convert the next parts while the caller uses a batch.
func (p *Pass) CursorIn(inOrder bool) Cursor {
	threads := p.walk.scan.Threads
	if threads == 1 || !inOrder {
		return p.Cursor()
	}
	// A worker waits while its batch is in use, so there are some to spare.
	o := &ordered{pass: p, working: threads + 2, turns: make(chan *relay, threads+2)}
	for range o.working {
		p.workers.Go(o.work)
	}
	return o
}

type ordered struct {
	pass    *Pass
	cutting sync.Mutex
	turns   chan *relay // in the order of the workers' parts

	current *relay
	lent    bool // its batch
	working int
	err     error
}

// relay carries one worker's batches.
type relay struct {
	results chan result
	used    chan struct{}
}

// result is a batch, an error that ends the worker or, if neither, the end of a part.
type result struct {
	batch *Batch
	err   error
}

func (o *ordered) work() {
	c, r := o.pass.newCursor(), &relay{make(chan result, 1), make(chan struct{}, 1)}
	c.inOrder = true
	for {
		o.cutting.Lock()
		err := c.findPart()
		queued := send(o, o.turns, r)
		o.cutting.Unlock()
		if queued && err == nil {
			err = o.relayPart(c, r)
		}
		if !queued || !send(o, r.results, result{err: err}) || err != nil {
			return
		}
	}
}

func (o *ordered) relayPart(c *cursor, r *relay) error {
	for {
		batch, err := c.batchFrom(c.nextOfPart)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		send(o, r.results, result{batch: batch})
		if _, err := receive(o, r.used); err != nil {
			return err
		}
	}
}

func (o *ordered) Next() (*Batch, error) {
	if o.lent {
		o.current.used <- struct{}{}
		o.lent = false
	}
	for o.err == nil {
		if o.current == nil {
			o.current, o.err = receive(o, o.turns)
			continue
		}
		got, err := receive(o, o.current.results)
		switch {
		case err != nil:
			o.err = err
		case got.batch != nil:
			o.lent = true
			return got.batch, nil
		case errors.Is(got.err, io.EOF) && o.working > 1: // the last to end may yet have a file to finish
			o.current, o.working = nil, o.working-1
		default:
			o.current, o.err = nil, got.err
		}
	}
	return nil, o.err
}

// send reports false if the pass ends first.
func send[T result | *relay](o *ordered, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-o.pass.walk.ctx.Done():
		return false
	}
}

func receive[T result | *relay | struct{}](o *ordered, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-o.pass.walk.ctx.Done():
		return value, o.pass.walk.ctx.Err()
	}
}
