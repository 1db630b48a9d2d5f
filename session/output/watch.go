package output

import (
	"context"
	"sync"

	"landfall/lake/engine"
)

// A Watch follows the statements that a Printer runs, for a progress bar.
type Watch struct {
	onOutput func()

	mu   sync.Mutex
	conn *engine.Conn     // nil between statements
	rows *engine.TextRows // nil until the statement has a result
}

// Watch starts measuring statements. onOutput is called just before the first
// byte of each result is written.
func (p *Printer) Watch(onOutput func()) *Watch {
	p.watch = &Watch{onOutput: onOutput}
	return p.watch
}

// Progress returns the rows that the running statement has given, and the share
// of its work that is done, or 0 if that is unknown. Any goroutine may call it.
func (w *Watch) Progress() (rows int64, done float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn == nil {
		return 0, 0
	}
	if w.rows != nil {
		rows = w.rows.Fetched()
	}
	return rows, w.conn.Progress()
}

func (w *Watch) begin(ctx context.Context, conn *engine.Conn) {
	w.update(func() {
		_ = conn.MeasureProgress(ctx) // refused in a failed transaction, which must still be able to end
		w.conn, w.rows = conn, nil
	})
}

func (w *Watch) follow(rows *engine.TextRows) { w.update(func() { w.rows = rows }) }

func (w *Watch) end() { w.update(func() { w.conn = nil }) }

// update does nothing when nobody is watching.
func (w *Watch) update(change func()) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		change()
	}
}

func (w *Watch) output() {
	if w != nil {
		w.onOutput()
	}
}
