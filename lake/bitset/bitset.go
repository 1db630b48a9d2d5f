// Package bitset has a set of numbers that takes one bit for each, up to the greatest.
package bitset

import (
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"
)

// Set is a set of numbers that are not negative. The nil Set is empty.
type Set []uint64

// New returns an empty set with room for the numbers below size.
func New(size int64) Set { return make(Set, (size+63)/64) }

// Grow makes room for the numbers below size.
func (s *Set) Grow(size int64) {
	if missing := int((size+63)/64) - len(*s); missing > 0 {
		if len(*s)+missing > cap(*s) { // Left to append, a large set would be copied five times over.
			*s = slices.Grow(*s, max(missing, len(*s)))
		}
		*s = append(*s, make(Set, missing)...)
	}
}

// Add adds a number, and makes room for it if it must.
func (s *Set) Add(n int64) {
	if n>>6 >= int64(len(*s)) {
		s.Grow(n + 1)
	}
	(*s)[n>>6] |= 1 << (n & 63)
}

// AddShared adds a number for which the set has room, and reports whether it is new.
// Several goroutines may call it at once.
func (s Set) AddShared(n int64) bool {
	bit := uint64(1) << (n & 63)
	return atomic.OrUint64(&s[n>>6], bit)&bit == 0
}

// AddRange adds the numbers from from up to, but not including, to.
func (s *Set) AddRange(from, to int64) {
	s.Grow(to)
	for i, mask := range words(from, to) {
		(*s)[i] |= mask
	}
}

// Has reports whether a number is in the set.
func (s Set) Has(n int64) bool { return n>>6 < int64(len(s)) && s[n>>6]>>(n&63)&1 == 1 }

// Count returns how many numbers the set has.
func (s Set) Count() (n int64) {
	for _, word := range s {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

// CountRange returns how many of the numbers from from up to to are in the set.
func (s Set) CountRange(from, to int64) (n int64) {
	for i, mask := range words(from, min(to, 64*int64(len(s)))) {
		n += int64(bits.OnesCount64(s[i] & mask))
	}
	return n
}

// Empty reports whether the set has no numbers.
func (s Set) Empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

// All yields the numbers in order.
func (s Set) All() iter.Seq[int64] { return s.Range(0, 64*int64(len(s))) }

// Range yields in order the set's numbers from from up to to.
func (s Set) Range(from, to int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i, mask := range words(from, min(to, 64*int64(len(s)))) {
			for word := s[i] & mask; word != 0; word &= word - 1 {
				if !yield(64*i + int64(bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Missing yields in order the numbers from from up to to that are not in the set.
func (s Set) Missing(from, to int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i, word := range words(from, to) {
			if i < int64(len(s)) {
				word &^= s[i]
			}
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + int64(bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// AddAll adds the numbers of t, and makes room for them if it must.
func (s *Set) AddAll(t Set) {
	s.Grow(64 * int64(len(t)))
	for i, word := range t {
		(*s)[i] |= word
	}
}

// Remove removes the numbers of t.
func (s Set) Remove(t Set) {
	for i := range min(len(s), len(t)) {
		s[i] &^= t[i]
	}
}

// Keep removes the numbers that are not in t.
func (s Set) Keep(t Set) {
	shared := min(len(s), len(t))
	for i := range shared {
		s[i] &= t[i]
	}
	clear(s[shared:])
}

// Or returns a new set of the numbers that are in s or in t.
func (s Set) Or(t Set) Set {
	if len(s) < len(t) {
		s, t = t, s
	}
	union := slices.Clone(s)
	union.AddAll(t)
	return union
}

// And returns a new set of the numbers that are in both s and t.
func (s Set) And(t Set) Set {
	both := slices.Clone(s[:min(len(s), len(t))])
	both.Keep(t)
	return both
}

// AndNot returns a new set of the numbers that are in s and not in t.
func (s Set) AndNot(t Set) Set {
	rest := slices.Clone(s)
	rest.Remove(t)
	return rest
}

// words yields the index of each word that holds some of the numbers from from up
// to to, with a mask of those numbers.
func words(from, to int64) iter.Seq2[int64, uint64] {
	return func(yield func(int64, uint64) bool) {
		for at := from; at < to; {
			n := min(to-at, 64-at&63)
			if !yield(at>>6, ^uint64(0)>>(64-n)<<(at&63)) {
				return
			}
			at += n
		}
	}
}
