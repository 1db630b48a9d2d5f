package shell

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"landfall/import/plural"
	"landfall/lake/parallel"
	"landfall/session"
	"landfall/session/output"
)

const (
	barDelay    = 500 * time.Millisecond // quicker statements show no bar
	barInterval = 100 * time.Millisecond
	widestBar   = 30
)

// work is how far a statement has come.
type work session.Progress

// A statusLine is the last line of stderr, where a progress bar shares the
// screen with messages.
type statusLine struct {
	w io.Writer

	mu     sync.Mutex
	active bool // a statement is running, and has printed nothing yet
	shown  bool
}

// Write puts a message where the bar was.
func (s *statusLine) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	return s.w.Write(message)
}

func (s *statusLine) erase() {
	if s.shown {
		fmt.Fprint(s.w, output.EraseLine)
		s.shown = false
	}
}

// follow shows a bar for what measure reports, until stop is called.
func (s *statusLine) follow(measure func() session.Progress) (stop func()) {
	s.active = true
	started, stopped := time.Now(), make(chan struct{})
	var drawing parallel.Group
	drawing.Go(func() error {
		for wait := barDelay; ; wait = barInterval {
			select {
			case <-stopped:
				return nil
			case <-time.After(wait):
				s.draw(work(measure()), time.Since(started))
			}
		}
	})
	return func() {
		close(stopped)
		_ = drawing.Wait() // a fault in drawing the bar is no reason to fail the statement
		s.hide()
	}
}

// hide takes the bar away for the rest of the statement.
func (s *statusLine) hide() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.active = false
}

func (s *statusLine) draw(w work, elapsed time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active {
		fmt.Fprint(s.w, "\r"+w.line(elapsed, output.ScreenOf(s.w).Width-1)+"\x1b[K")
		s.shown = true
	}
}

// line describes the work in at most width columns. The bar gets the width
// that the figures leave over.
func (w work) line(elapsed time.Duration, width int) string {
	var figures []string
	if w.Done > 0 {
		figures = append(figures, fmt.Sprintf("%d%%", min(int(w.Done*100), 99)))
	}
	if w.Bytes > 0 {
		figures = append(figures, output.Bytes(w.Bytes))
	}
	if w.Rows > 0 {
		figures = append(figures, brief(w.Rows)+" rows")
	}
	if w.Rejected > 0 {
		figures = append(figures, brief(w.Rejected)+" rejected")
	}
	if perSecond := func(n int64) int64 { return int64(float64(n) / elapsed.Seconds()) }; w.Bytes > 0 {
		figures = append(figures, output.Bytes(perSecond(w.Bytes))+"/s")
	} else if w.Rows > 0 {
		figures = append(figures, brief(perSecond(w.Rows))+" rows/s")
	}
	if 0.001 < w.Done && w.Done < 1 {
		figures = append(figures, clock(time.Duration(float64(elapsed)*(1-w.Done)/w.Done))+" left")
	} else {
		figures = append(figures, clock(elapsed))
	}

	label, text := output.Cut(output.Escape(cmp.Or(w.Table, "running")), width/4), strings.Join(figures, "  ")
	room := min(width-output.Width(label+text)-2, widestBar)
	if room < 5 {
		return output.Cut(label+" "+text, width)
	}
	return label + " " + w.bar(elapsed, room) + " " + text
}

// bar fills from the left, or when the total is unknown, sends a block across.
func (w work) bar(elapsed time.Duration, width int) string {
	from, to := 0, int(min(w.Done, 1)*float64(width))
	if w.Done == 0 {
		from = int(elapsed/barInterval) % width
		to = min(from+3, width)
	}
	return strings.Repeat("░", from) + strings.Repeat("█", to-from) + strings.Repeat("░", width-to)
}

func clock(d time.Duration) string { return max(d.Round(time.Second), time.Second).String() }

// brief spells a count in few characters, as in 1.2M.
func brief(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	default:
		return plural.Number(n)
	}
}
