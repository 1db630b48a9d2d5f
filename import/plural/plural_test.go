package plural

import (
	"math"
	"testing"
)

func TestCount(t *testing.T) {
	for n, want := range map[int64]string{
		0: "0 rows", 1: "1 row", 999: "999 rows", 1002: "1,002 rows", -123456: "-123,456 rows",
		math.MinInt64: "-9,223,372,036,854,775,808 rows",
	} {
		if got := Count(n, "row"); got != want {
			t.Errorf("Count(%d) = %q, want %q", n, got, want)
		}
	}
}
