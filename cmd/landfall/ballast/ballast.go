// Package ballast readies the heap for the linked libraries, whose initialising
// is most of a short command's time. It imports next to nothing, so that it is
// initialised before them.
package ballast

// weight is never touched, so it takes no real memory. The collector counts it as
// live, and so does not run until about as much again has been allocated.
var weight []byte //nolint:unused // it only has to be reachable

func init() { weight = make([]byte, 12<<20) }
