package engine

import (
	"context"
	"fmt"
	"math/bits"
)

const (
	orderSetting = "preserve_insertion_order"
	// DuckDB aggregates in an array, not a hash table, if the ranges of the keys fit in this many bits.
	denseSetting, leastDenseBits = "perfect_ht_threshold", 12
)

// AnyOrder lets the queries to come give their rows in any order, unless they sort them, which is faster.
// They may also run further ahead, so that one thread goes on while the one that fetches is busy with a long task.
func (c *Conn) AnyOrder(ctx context.Context) error {
	return c.Exec(ctx, "SET SESSION "+orderSetting+" = false; SET "+bufferSetting+" = '6MiB'")
}

// ExpectGroups tells the queries to come that they aggregate that many rows into about that
// many groups. If the keys are whole numbers with few gaps, each thread can then find a group
// by its key in an array, which is twice as fast. Arrays cannot spill, so this is not done under
// a memory limit, nor if they would together be longer than the input.
func (c *Conn) ExpectGroups(ctx context.Context, rows, groups int64) error {
	size := bits.Len64(uint64(groups + groups/4))
	if size <= leastDenseBits || c.db.limited || int64(c.db.threads)<<size > rows {
		return nil
	}
	return c.Exec(ctx, fmt.Sprintf("SET SESSION %s = %d", denseSetting, min(size, 32)))
}
