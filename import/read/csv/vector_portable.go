//go:build !amd64 || purego

package csv

import "unicode/utf8"

var (
	classify  = classifyPortable
	expand    = expandPortable
	validUTF8 = utf8.Valid
)
