//go:build !amd64 || purego

package parquet

func extent[T number](values []T, o order[T]) (low, high T) { return extentPortable(values, o) }

func subtract[T number](deltas, values []T) (low, high T) { return subtractPortable(deltas, values) }

func codeWords(out, block []byte, seen *seenWords) int { return codeWordsPortable(out, block, seen) }
