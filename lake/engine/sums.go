package engine

/*
#include <stdint.h>
#include <stdlib.h>

uint64_t landfall_sum_size(void *info);
void landfall_sum_init(void *info, void *state);
void landfall_sum_destroy(void **states, uint64_t count);
void landfall_divide(void *sums, void *counts, double scale, void *means, uint64_t rows);
void landfallMean(void *info, void *input, void *output);
void landfallSumUpdate(void *info, void *input, void *states);
void landfallSumCombine(void *info, void *sources, void *targets, uint64_t count);
void landfallSumFinalize(void *info, void *states, void *result, uint64_t count, uint64_t offset);
void landfallAverageFinalize(void *info, void *states, void *result, uint64_t count, uint64_t offset);
void landfallSumPairFinalize(void *info, void *states, void *result, uint64_t count, uint64_t offset);

void *duckdb_create_aggregate_function(void);
void duckdb_destroy_aggregate_function(void **function);
void duckdb_aggregate_function_set_name(void *function, char *name);
void duckdb_aggregate_function_add_parameter(void *function, void *type);
void duckdb_aggregate_function_set_return_type(void *function, void *type);
void duckdb_aggregate_function_set_functions(void *function, void *size, void *init, void *update, void *combine, void *finalize);
void duckdb_aggregate_function_set_destructor(void *function, void *destroy);
void duckdb_aggregate_function_set_error(void *info, char *message);
int duckdb_register_aggregate_function(void *connection, void *function);
*/
import "C"

import (
	"errors"
	"math"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
	"landfall/lake/engine/exactsum"
	"landfall/lake/parallel"
)

// The aggregates that add DOUBLEs exactly and round once.
const (
	// ExactSum is like sum.
	ExactSum = FunctionPrefix + "sum"
	// ExactAverage is ExactSum divided by the count.
	ExactAverage = FunctionPrefix + "avg"
	// ExactSumPair adds up both of its two arguments, and gives a STRUCT(high, low).
	// High is the rounded sum. Low is the remainder, or NaN if no DOUBLE is exactly that.
	ExactSumPair = FunctionPrefix + "sum_pair"
)

// Mean is a function of a sum of integers or decimals and of their count, neither of
// them NULL. It gives what the aggregate mean does for numbers of more than 16 bits.
const Mean = FunctionPrefix + "mean"

// A sumState is one group's sum. DuckDB allocates it, and sums.c knows its layout.
type sumState struct {
	wide  *exactsum.Wide // from calloc; it takes the terms that do not fit pair
	pair  exactsum.Pair
	terms int64
}

var _ [32]byte = [unsafe.Sizeof(sumState{})]byte{}

func (c *Conn) registerSums() error {
	double := column.Double.Type()
	pair := column.StructOf(column.Field{Name: "high", Type: double}, column.Field{Name: "low", Type: double})
	sum := aggregate{C.landfall_sum_size, C.landfall_sum_init, C.landfallSumUpdate, C.landfallSumCombine, C.landfall_sum_destroy}
	return errors.Join(
		c.registerAggregate(ExactSum, 1, double, sum, C.landfallSumFinalize),
		c.registerAggregate(ExactAverage, 1, double, sum, C.landfallAverageFinalize),
		c.registerAggregate(ExactSumPair, 2, pair, sum, C.landfallSumPairFinalize),
		c.registerComoment(),
		c.registerMean(),
	)
}

// An aggregate is the callbacks that keep the state of one.
type aggregate struct{ size, init, update, combine, destroy unsafe.Pointer }

// registerAggregate adds an aggregate of that many DOUBLEs.
func (c *Conn) registerAggregate(name string, parameters int, result column.Type, a aggregate, finalize unsafe.Pointer) error {
	f := C.duckdb_create_aggregate_function()
	defer C.duckdb_destroy_aggregate_function(&f)
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	parameter, returned := logicalType(column.Double.Type()), logicalType(result)
	defer mapping.DestroyLogicalType(&parameter)
	defer mapping.DestroyLogicalType(&returned)
	C.duckdb_aggregate_function_set_name(f, text)
	for range parameters {
		C.duckdb_aggregate_function_add_parameter(f, parameter.Ptr)
	}
	C.duckdb_aggregate_function_set_return_type(f, returned.Ptr)
	C.duckdb_aggregate_function_set_functions(f, a.size, a.init, a.update, a.combine, finalize)
	C.duckdb_aggregate_function_set_destructor(f, a.destroy)
	return registered(name, mapping.State(C.duckdb_register_aggregate_function(c.handle.Ptr, f)))
}

func (c *Conn) registerMean() error {
	f := mapping.CreateScalarFunction()
	defer mapping.DestroyScalarFunction(&f)
	for _, id := range []mapping.Type{mapping.TypeAny, mapping.TypeBigInt} {
		parameter := mapping.CreateLogicalType(id)
		mapping.ScalarFunctionAddParameter(f, parameter)
		mapping.DestroyLogicalType(&parameter)
	}
	result := logicalType(column.Double.Type())
	defer mapping.DestroyLogicalType(&result)
	mapping.ScalarFunctionSetName(f, Mean)
	mapping.ScalarFunctionSetReturnType(f, result)
	mapping.ScalarFunctionSetFunction(f, C.landfallMean)
	return registered(Mean, mapping.RegisterScalarFunction(c.handle, f))
}

//export landfallMean
func landfallMean(info, input, output unsafe.Pointer) {
	chunk := mapping.DataChunk{Ptr: input}
	sums, counts := mapping.DataChunkGetVector(chunk, 0), mapping.DataChunkGetVector(chunk, 1)
	t := takeType("", mapping.VectorGetColumnType(sums))
	if t.id != mapping.TypeHugeInt && t.precision <= digitsIn64Bits {
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, Mean+" takes a sum of 128 bits")
		return
	}
	C.landfall_divide(mapping.VectorGetData(sums), mapping.VectorGetData(counts), C.double(math.Pow10(t.scale)),
		mapping.VectorGetData(mapping.Vector{Ptr: output}), C.uint64_t(mapping.DataChunkGetSize(chunk)))
}

func (s *sumState) add(x float64) {
	if !s.pair.Add(x) {
		s.widened().Add(x)
	}
}

func (s *sumState) widened() *exactsum.Wide {
	if s.wide == nil {
		s.wide = (*exactsum.Wide)(C.calloc(1, C.size_t(unsafe.Sizeof(*s.wide))))
	}
	return s.wide
}

func (s *sumState) merge(other *sumState) {
	s.add(other.pair.High)
	s.add(other.pair.Low)
	s.terms += other.terms
	if other.wide != nil {
		s.widened().Merge(other.wide)
	}
}

func (s *sumState) rounded() (_ exactsum.Pair, exact bool) {
	if sum := s.pair.Rounded(); s.wide == nil && !math.IsNaN(sum.Low) {
		return sum, true
	}
	var all exactsum.Wide
	if s.wide != nil {
		all = *s.wide
	}
	all.Add(s.pair.High)
	all.Add(s.pair.Low)
	return all.Rounded()
}

func sumStates(pointer unsafe.Pointer, count C.uint64_t) []*sumState {
	return unsafe.Slice((**sumState)(pointer), count)
}

// serveAggregate runs the body of an aggregate's callback, and hands any failure to DuckDB.
func serveAggregate(info unsafe.Pointer, body func() error) {
	if err := parallel.Catch(body); err != nil {
		message := C.CString(err.Error())
		defer C.free(unsafe.Pointer(message))
		C.duckdb_aggregate_function_set_error(info, message)
	}
}

//export landfallSumUpdate
func landfallSumUpdate(info, input, pointer unsafe.Pointer) {
	serveAggregate(info, func() error {
		chunk := mapping.DataChunk{Ptr: input}
		rows := int(mapping.DataChunkGetSize(chunk))
		states := sumStates(pointer, C.uint64_t(rows))
		for i := range mapping.DataChunkGetColumnCount(chunk) {
			vector := mapping.DataChunkGetVector(chunk, i)
			valid := validityOf(vector, rows)
			for row, x := range slots[float64](vector, rows) {
				if !valid.isNull(row) {
					states[row].add(x)
					states[row].terms++
				}
			}
		}
		return nil
	})
}

//export landfallSumCombine
func landfallSumCombine(info, sources, targets unsafe.Pointer, count C.uint64_t) {
	serveAggregate(info, func() error {
		from := sumStates(sources, count)
		for i, target := range sumStates(targets, count) {
			target.merge(from[i])
		}
		return nil
	})
}

//export landfallSumFinalize
func landfallSumFinalize(info, states, result unsafe.Pointer, count, offset C.uint64_t) {
	finalizeSums(info, sumStates(states, count), result, int(offset), false)
}

//export landfallAverageFinalize
func landfallAverageFinalize(info, states, result unsafe.Pointer, count, offset C.uint64_t) {
	finalizeSums(info, sumStates(states, count), result, int(offset), true)
}

func finalizeSums(info unsafe.Pointer, states []*sumState, result unsafe.Pointer, offset int, average bool) {
	serveAggregate(info, func() error {
		return finalizeDoubles(result, offset, len(states), func(i int) (float64, bool) {
			sum, _ := states[i].rounded()
			if average {
				sum.High /= float64(states[i].terms)
			}
			return sum.High, states[i].terms > 0
		})
	})
}

// finalizeDoubles sets that many slots of a vector from an offset on, to a value or else to NULL.
func finalizeDoubles(result unsafe.Pointer, offset, count int, value func(i int) (float64, bool)) error {
	vector := mapping.Vector{Ptr: result}
	doubles := slots[float64](vector, offset+count)[offset:]
	for i := range doubles {
		var valid bool
		if doubles[i], valid = value(i); !valid {
			if err := makeNullable(vector); err != nil {
				return err
			}
			mapping.ValiditySetRowInvalid(mapping.VectorGetValidity(vector), mapping.IdxT(offset+i))
		}
	}
	return nil
}

//export landfallSumPairFinalize
func landfallSumPairFinalize(info, states, result unsafe.Pointer, count, offset C.uint64_t) {
	serveAggregate(info, func() error {
		member := func(i mapping.IdxT) []float64 {
			return slots[float64](mapping.StructVectorGetChild(mapping.Vector{Ptr: result}, i), int(offset+count))[offset:]
		}
		highs, lows := member(0), member(1)
		for i, s := range sumStates(states, count) {
			sum, exact := s.rounded()
			if highs[i], lows[i] = sum.High, sum.Low; !exact {
				lows[i] = math.NaN()
			}
		}
		return nil
	})
}
