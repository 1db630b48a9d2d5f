//go:build !amd64 || purego

package fastutf8

import "unicode/utf8"

func valid(text []byte) bool { return utf8.Valid(text) }
