package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// The system gives no port in this range to a connection, or to a listener on port 0.
const firstPort, portCount = 20000, 12000

// claims keeps, by its port, each socket that tells other test processes to keep off.
var claims sync.Map

// claimPort returns a TCP port that stays free until a server listens on it,
// however long that takes. The claim is the UDP port of the same number.
func claimPort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(firstPort + rand.IntN(portCount))
		if err = claim(port); err == nil {
			return port, nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

func claim(port string) error {
	socket, err := net.ListenPacket("udp", net.JoinHostPort(loopback, port))
	if err != nil {
		return err
	}
	claims.Store(port, socket)
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
	if err != nil {
		return err
	}
	return listener.Close()
}
