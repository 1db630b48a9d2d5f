package parquet

import "landfall/lake/column"

// order maps the bits of values to signed ranks that sort as they do, and back.
type order[T number] struct {
	flip     T // in every value
	negative T // in those whose sign bit is set
}

func orderOf[T number](kind column.Kind) order[T] {
	switch {
	case kind.IsFloat():
		return order[T]{negative: ^signBit[T]()}
	case kind.IsUnsigned():
		return order[T]{flip: signBit[T]()}
	default:
		return order[T]{}
	}
}

func (o order[T]) rank(value T) T { return value ^ o.flip ^ T(int64(value)>>63)&o.negative }

func signBit[T number]() T { return T(1) << (8*sizeOf[T]() - 1) }

// extentPortable returns the least and the greatest rank of values. For none, the least is the greater.
func extentPortable[T number](values []T, o order[T]) (low, high T) {
	low, high = ^signBit[T](), signBit[T]()
	for _, value := range values {
		rank := o.rank(value)
		low, high = min(low, rank), max(high, rank)
	}
	return low, high
}

// subtractPortable fills deltas with the steps between values, and returns their extent.
func subtractPortable[T number](deltas, values []T) (low, high T) {
	previous := values[0]
	low, high = ^signBit[T](), signBit[T]()
	for i, value := range values[1:][:len(deltas)] {
		delta := value - previous
		deltas[i], previous = delta, value
		low, high = min(low, delta), max(high, delta)
	}
	return low, high
}
