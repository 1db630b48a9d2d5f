//go:build !amd64 || purego

package convert

var plainNumerals = plainNumeralsPortable
