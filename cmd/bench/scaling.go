package main

import "fmt"

func benchScaling(b *bench) {
	small, large := b.tenfold("rows", b.scaled(rowsIn250MB), func(rows int) string {
		return recipe("t", "", "", fmt.Sprintf(`SELECT l_orderkey, l_extendedprice * (1 - l_discount) AS revenue, lower(l_shipmode) AS mode,
			l_comment FROM read_csv('%s') WHERE l_quantity > 5`, b.csv(b.lineitem(rows))))
	})
	b.size("Ten times the rows: peak memory", large.peak, "a tenth", small.peak, 1.25)
	b.tenfold("files", b.scaled(1000), func(files int) string {
		s := orders(100 * files)
		return s.typedRecipe(b.parts(s, files)+"/*.csv", "")
	})
	b.tenfold("columns", 120, func(columns int) string {
		s := wide(b.scaled(50_000), columns)
		return s.typedRecipe(b.csv(s), "")
	})
	b.tenfold("tables", b.scaled(50), b.manyTables)
}

// tenfold times first loads of the declarations for n things, and ten times n.
func (b *bench) tenfold(things string, n int, declare func(n int) string) (small, large timing) {
	times := b.race(b.firstLoad(baseline, declare(n)), b.firstLoad(workspace, declare(10*n)))
	b.cost(fmt.Sprintf("%d %s", 10*n, things), times[1], fmt.Sprintf("%d %s:", n, things), times[0], 10)
	return times[0], times[1]
}
