package rules

// Bits is a set of small numbers, which grows to hold them.
type Bits []uint64

// Set adds a number.
func (b *Bits) Set(n int64) {
	if missing := int(n/64) + 1 - len(*b); missing > 0 {
		*b = append(*b, make([]uint64, missing)...)
	}
	(*b)[n/64] |= 1 << (n % 64)
}

// Has reports whether a number was added.
func (b Bits) Has(n int64) bool { return n/64 < int64(len(b)) && b[n/64]>>(n%64)&1 == 1 }
