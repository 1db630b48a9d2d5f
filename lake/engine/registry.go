package engine

import (
	"maps"
	"slices"
	"sync"
)

// A registry gives Go values numbers by which SQL text can name them.
type registry[T any] struct {
	mu     sync.RWMutex
	last   int64
	values map[int64]T
}

func (r *registry[T]) add(value T) int64 {
	r.mu.Lock()
	r.last++
	id := r.last
	r.mu.Unlock()
	r.put(id, value)
	return id
}

func (r *registry[T]) put(id int64, value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[int64]T{}
	}
	r.values[id] = value
}

func (r *registry[T]) get(id int64) (T, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	value, ok := r.values[id]
	return value, ok
}

func (r *registry[T]) remove(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.values, id)
}

func (r *registry[T]) all() []T {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Values(r.values))
}
