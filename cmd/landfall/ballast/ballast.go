// Package ballast keeps the garbage collector from running while the linked
// libraries initialise, which otherwise takes a fifth of a short command's time.
// It imports nothing, so that it is initialised before them.
package ballast

// weight is never touched, so it takes no real memory. The collector counts it as
// live, and waits until about as much again has been allocated.
var weight []byte //nolint:unused // it only has to be reachable

func init() { weight = make([]byte, 16<<20) }
