package servers

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"time"
)

// Proxy stands between a client and a server, and spoils the server's answers on request.
type Proxy struct {
	Address string

	mutex    sync.Mutex
	received int64
	fault    Fault
	faultAt  int64
}

// Fault is what a proxy does to answers, once it has passed some bytes of them.
type Fault struct {
	After int64         // bytes still to pass, over all connections
	Delay time.Duration // before each later piece
	Cut   bool          // close the connection
	Once  bool          // then behave again
}

// NewProxy returns a proxy for the server at address, which lasts as long as the test.
func NewProxy(t testing.TB, address string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	p := &Proxy{Address: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(t.Context(), client, address)
		}
	}()
	return p
}

// Set replaces the fault. The zero Fault is none.
func (p *Proxy) Set(fault Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fault, p.faultAt = fault, p.received+fault.After
}

// Received returns how many bytes the proxy has passed from the server.
func (p *Proxy) Received() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.received
}

// admit returns how many of n bytes come before the fault, and the fault if it is due.
func (p *Proxy) admit(n int) (int, Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	fault, before := p.fault, int(min(int64(n), max(0, p.faultAt-p.received)))
	if before == n {
		fault = Fault{}
	}
	if fault.Once {
		p.fault = Fault{}
	}
	if fault.Cut {
		n = before
	}
	p.received += int64(n)
	return before, fault
}

func (p *Proxy) serve(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { server.Close() })
	go func() {
		defer cancel()
		_, _ = io.Copy(server, client)
	}()
	for buffer := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = server.Read(buffer)
		before, fault := p.admit(n)
		if _, err := client.Write(buffer[:before]); err != nil {
			return
		}
		select {
		case <-time.After(fault.Delay):
		case <-ctx.Done():
			return
		}
		if fault.Cut {
			return
		}
		if _, err := client.Write(buffer[before:n]); err != nil {
			return
		}
	}
}
