package analyze

import "landfall/lake/engine"

var (
	sums      = []string{"sum", "fsum", "kahan_sum", "sumkahan"}
	averages  = []string{"avg", "mean", "favg"}
	floatOnly = []string{"fsum", "kahan_sum", "sumkahan", "favg"}
	// floatAddends are the types that sum and avg add up as DOUBLEs.
	floatAddends = []string{"DOUBLE", "FLOAT", "UHUGEINT"}
)

// moments defines aggregates by the comoments _0 of x and y, _1 of x and x, and _2 of y and y, and the count _3.
var moments = map[string]string{
	"var_pop": populationVariance, "stddev_pop": "sqrt(" + populationVariance + ")",
	"var_samp": sampleVariance, "stddev_samp": "sqrt(" + sampleVariance + ")",
	"variance": sampleVariance, "stddev": "sqrt(" + sampleVariance + ")",
	"covar_pop": "_0 / _3", "covar_samp": "CASE WHEN _3 > 1 THEN _0 / (_3 - 1) END",
	"corr": "_0 / sqrt(greatest(_1 * _2, 0))",
}

const (
	populationVariance = "CASE WHEN _3 > 0 THEN greatest(_0, 0) / _3 END"
	sampleVariance     = "CASE WHEN _3 > 1 THEN greatest(_0, 0) / (_3 - 1) END"
)

// isExact reports whether withExactSums makes a call independent of the order of its rows.
func isExact(n *node) bool { return isSum(n) || isMoment(n) }

func isMoment(n *node) bool {
	arguments := len(n.list("arguments"))
	return moments[n.function()] != "" && (arguments == 1 || arguments == 2 && !n.flag("distinct"))
}

func isSum(n *node) bool {
	return (includes(sums, n.function()) || includes(averages, n.function())) && len(n.list("arguments")) == 1
}

// withExactSums returns a copy of q whose floating-point sums, averages and variances rest on exact sums.
func (e *editor) withExactSums(q *node) *node {
	q = q.clone()
	var visit func(*node)
	visit = func(n *node) {
		for child := range n.children() {
			if n.kind() != "PIVOT" || child != n.get("aggregates") { // PIVOT takes only a bare aggregate
				visit(child)
			}
		}
		if isSum(n) {
			*n = *e.exactSum(unordered(n)).aliased(n.text("alias"))
		} else if isMoment(n) {
			*n = *e.exactMoment(unordered(n)).aliased(n.text("alias"))
		}
	}
	visit(q)
	return q
}

// steadyFunction names the aggregate that does the work of a sum or an average, with one answer under every plan.
func steadyFunction(call *node, floats bool) string {
	switch average := includes(averages, call.function()); {
	case floats && average:
		return engine.ExactAverage
	case floats:
		return engine.ExactSum
	case average:
		return "mean" // Some plans turn avg into a sum and a count, which rounds otherwise.
	}
	return "sum"
}

// exactSum returns an expression that has the type and meaning of call. It leaves
// the test of the argument's type to DuckDB, which drops the branch not taken
// while it plans.
func (e *editor) exactSum(call *node) *node {
	x := call.arguments()[0]
	exact := call.calling(steadyFunction(call, true), e.expression("TRY_CAST(_0 AS DOUBLE)", x))
	if includes(floatOnly, call.function()) {
		return exact
	}
	call = call.calling(steadyFunction(call, false), x)
	return e.expression("CASE WHEN list_contains(_0, typeof(_1)) THEN cast_to_type(_2, _3) ELSE _3 END",
		e.expression(textList(floatAddends)), call.calling("max", x), exact, call)
}

// exactMoment returns an expression for a variance, a covariance or a correlation.
func (e *editor) exactMoment(call *node) *node {
	arguments := mapped(call.arguments(), func(x *node) *node { return e.expression("CAST(_0 AS DOUBLE)", x) })
	x, y := arguments[0], arguments[len(arguments)-1]
	xWithY, yWithX := x, y
	if len(arguments) > 1 {
		xWithY, yWithX = e.expression("CASE WHEN _1 IS NOT NULL THEN _0 END", x, y), e.expression("CASE WHEN _1 IS NOT NULL THEN _0 END", y, x)
	}
	return e.expression(moments[call.function()], call.calling(engine.Comoment, x, y),
		call.calling(engine.Comoment, xWithY, x), call.calling(engine.Comoment, yWithX, y), call.calling("count", xWithY))
}

// unordered returns a call without the ORDER BY among its arguments.
func unordered(call *node) *node {
	if isWindow(call) {
		return call.with("arg_orders", listNode())
	}
	return call.with("order_bys", call.get("order_bys").with("orders", listNode()))
}
