package csv_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/import/scan/scantest"
)

type list = []string

func TestDialects(t *testing.T) {
	const columns = "id BIGINT, name VARCHAR"
	scantest.Run(t, "read_csv", []scantest.Case{
		{Name: "a separator per file", Files: list{"id;name\n1;a,b\n", "name|id\nb;c|2\n", "id\tname\n3\tc, d\n"}, Columns: columns, Rows: list{"2: 1|a,b", "2: 2|b;c", "2: 3|c, d"}},
		{Name: "the sep line again", Files: list{"sep=;\nid;name\n1;a\nsep=;\nid;name\n2;b\n\ufeff\"SEP=;\"\nid;name\n3;c\n"}, Rows: list{"3: 1|a", "6: 2|b", "9: 3|c"}},
		{Name: "a value like a sep line", Files: list{"option\nsep=;\nquiet\n"}, Options: "delim = ','", Rows: list{"2: sep=;", "3: quiet"}},
		{Name: "a first row with a boolean", Files: list{"Ann,true\nBob,false\nCy,NA\n"}, Err: "looks like data"},
		{Name: "a first row with a word for NULL", Files: list{"Ann,NA\nBob,1\nCy,2\n"}, Err: "looks like data"},
		{Name: "NA among names", Files: list{"item,NA,EU\nnuts,1,2\n"}, Columns: "item VARCHAR, NA BIGINT, EU BIGINT", Rows: list{"2: nuts|1|2"}},
		{Name: "true over numbers", Files: list{"guess,true\ncat,1\n"}, Columns: "guess VARCHAR, true BIGINT", Rows: list{"2: cat|1"}},
		{Name: "a quoted sep line", Files: list{"\"sep=~\"\r\nid~name\r\n1~a,b\r\n"}, Rows: list{"3: 1|a,b"}},
		{Name: "mixed line ends", Files: list{"id,name\r\n1,a\r2,\"b\r\nc\"\n3,d"}, Rows: list{"2: 1|a", "3: 2|b\r\nc", "5: 3|d"}},
		{Name: "quotes", Files: list{"id,name\n1,5'10\"\n2,\"say \"\"hi\"\"\"\n3,\"\"\n4,\n5, x \n"}, Rows: list{`2: 1|5'10"`, `3: 2|say "hi"`, "4: 3|", "5: 4|NULL", "6: 5| x "}},
		{Name: "spaces before quotes", Files: list{"id, name\n1, \"a, b\"\n2,  c\n3, \n"}, Columns: columns, Rows: list{"2: 1|a, b", "3: 2| c", "4: 3|NULL"}},
		{Name: "spaces in values only", Files: list{"id,name\n1, a\n2, b\n"}, Rows: list{"2: 1| a", "3: 2| b"}},
		{Name: "one column of decimal commas", Files: list{"n\n1,5\n2,25\n3\n"}, Rows: list{"2: 1.50", "3: 2.25", "4: 3.00"}},
		{Name: "a separator after rows only", Files: list{"id,name\n1,a,\n2,b,\n"}, Columns: columns, Rows: list{"2: 1|a", "3: 2|b"}},
		{Name: "a separator after the header only", Files: list{"id,name,\n1,a\n2,b\n"}, Columns: columns, Rows: list{"2: 1|a", "3: 2|b"}},
		{Name: "unnamed and repeated columns", Files: list{",a,A,a_1,\n1,2,3,4,5\n"}, Columns: "column0 BIGINT, a BIGINT, A_2 BIGINT, a_1 BIGINT, column4 BIGINT", Rows: list{"2: 1|2|3|4|5"}},
		{
			Name: "options", Options: `delim = '||', quote = '''', escape = '\', comment = '#', nullstr = ['-', 'n/a']`,
			Files: list{"# note's\nid||name\n1||'a||\\'b'\n # x\n-||n/a\n"}, Rows: list{"3: 1|a||'b", "5: NULL|NULL"},
		},
		{Name: "no quotes", Options: "quote = ''", Files: list{"id,name\n1,\"a\n2,b\"\n"}, Rows: list{`2: 1|"a`, `3: 2|b"`}},
		{Name: "an encoding", Options: "encoding = 'shift_jis'", Files: list{"id,name\n1,\x93\xfa\n2,\x81\x20\n"}, Rows: list{"2: 1|日"}, Problems: list{"3 malformed"}},
		{Name: "UTF-16 without its mark", Files: list{"i\x00d\x00\n\x001\x00\n\x00"}, Err: "encoding"},
		{Name: "a header in another encoding", Files: list{"id,na\xefve\n1,a\n"}, Err: "0xEF); set encoding"},
	})
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	scantest.Run(t, "read_csv", []scantest.Case{
		{
			Name: "ragged", Files: list{"id,name\n1,a\n2,b,c\n3\n4,d,\n5,e\n6,f\n7,g\n"}, Rows: list{"2: 1|a", "6: 5|e", "7: 6|f", "8: 7|g"},
			Problems: list{"3 malformed   | 2,b,c | it has 3 fields", "4 malformed   | 3 | it has 1 field,", "5 malformed"},
		},
		{Name: "never closed", Files: list{"id,name\n1,\"a\n2,b\n3,c\n"}, Rows: list{"3: 2|b", "4: 3|c"}, Problems: list{`2 malformed   | 1,"a | a quote is opened`}},
		{Name: "closed by another row", Files: list{"id,name\n1,\"a\n2,b\n3,\"c\"\n"}, Rows: list{"3: 2|b", "4: 3|c"}, Problems: list{"2 malformed"}},
		{Name: "text after the quote", Files: list{"id,name\n1,\"a\"b\n2,\"c\" \n"}, Rows: list{"3: 2|c"}, Problems: list{"text follows a closing quote"}},
		{Name: "not UTF-8", Files: list{"id,name\n1,Zo\xeb\n2,b\n"}, Rows: list{"3: 2|b"}, Problems: list{"encoding"}},
		{Name: "every row too long", Files: list{"id,name\na,b,c\nd,e,f\n"}, Problems: list{"2 malformed", "3 malformed"}},
		{Name: "too many columns", Files: list{strings.Repeat("a,", 16384) + "a\n"}, Err: "16,384"},
	})
}

func TestTitlesHeadersAndFooters(t *testing.T) {
	const body = "region,n\nnorth,1\nsouth,2\n"
	titled := func(name, title string) scantest.Case {
		line := strings.Count(title, "\n")
		rows := list{string(rune('2'+line)) + ": north|1", string(rune('3'+line)) + ": south|2"}
		return scantest.Case{Name: name, Files: list{title + body}, Columns: "region VARCHAR, n BIGINT", Rows: rows, Notice: "skipped"}
	}
	scantest.Run(t, "read_csv", []scantest.Case{
		titled("a word", "Sales\n"),
		titled("padded", "Sales,\n,\n"),
		titled("with a comma", "Sales, March\n\n"),
		titled("with many commas", "Sales, March, by region\nExported by the shop\n"),
		titled("wider than the table", "Exported,by,the,shop\n"),
		titled("notes", "Report:,Sales\nExported:,2025-03-01\n\n"),
		titled("with a broken quote", "\"Sales\" report\n"),
		titled("more notes than rows", "# a\n# b\n# c\n# d\n# e\n"),
		{Name: "and a last word", Options: "footer = 1", Files: list{"Sales\n" + body + "End\n"}, Rows: list{"3: north|1", "4: south|2"}},
		{Name: "over text", Files: list{"Staff list\nname;city\nAda;Oslo\n"}, Rows: list{"3: Ada|Oslo"}, Notice: "Staff list"},
		{Name: "a word over text", Files: list{"Staff\nname,city\nAda,Oslo\nBo,Rome\n"}, Rows: list{"3: Ada|Oslo", "4: Bo|Rome"}, Notice: "Staff"},
		{Name: "over one column", Files: list{"Order numbers\n\nid\n1\n2\n"}, Columns: "id BIGINT", Rows: list{"4: 1", "5: 2"}},
		{Name: "with commas over decimal commas", Files: list{"Sales, March\nBy A, B\nregion;n\nnorth;1,5\nsouth;2,5\n"}, Rows: list{"4: north|1.5", "5: south|2.5"}},
		{Name: "one column of text", Files: list{"note\npaid\nlate;call\nx;y\n"}, Rows: list{"2: paid", "3: late;call", "4: x;y"}},
		{Name: "words in the first row", Files: list{"id,n\nx,y\n1,2\n3,4\n"}, Rows: list{"2: x|y", "3: 1|2", "4: 3|4"}},
		{Name: "no header", Files: list{"1,Ada,\n2,Bo,2025-01-01\n"}, Err: "header = false"},
		{Name: "one row and no header", Files: list{"1,Ada\n"}, Err: "header = false"},
		{Name: "some years in the header", Files: list{"region,2024,total\nnorth,1,2\n"}, Rows: list{"2: north|1|2"}},
		{Name: "only years in the header", Options: "header = true", Files: list{"region,2024\nnorth,1\n"}, Columns: "region VARCHAR, 2024 BIGINT", Rows: list{"2: north|1"}},
		{Name: "names and types", Options: "header = false, names = ['id'], types = ['VARCHAR']", Files: list{"1,2\n"}, Columns: "id VARCHAR, column1 BIGINT", Rows: list{"1: 1|2"}},
		{Name: "skip", Options: "skip = 2", Files: list{"\"a\r\nb,c\n" + body}, Rows: list{"4: north|1", "5: south|2"}},
		{Name: "only a header", Files: list{"id,name"}, Columns: "id VARCHAR, name VARCHAR"},
		{Name: "empty", Files: list{body, " \n\n"}, Err: "schema_mismatch in file1"},
		{Name: "a total", Files: list{body + "TOTAL:,3\n,\n\n"}, Rows: list{"2: north|1", "3: south|2"}, Problems: list{"footer = 1"}},
		{Name: "a total that is kept", Options: "footer = 0", Files: list{"region,n\nTotal,3\n"}, Rows: list{"2: Total|3"}},
		{Name: "a total that is not last", Files: list{"region,n\nTotal,3\nnorth,1\n"}, Rows: list{"2: Total|3", "3: north|1"}},
		{Name: "a long footer", Options: "footer = 100", Files: list{body + strings.Repeat("end of report\n\n", 100)}, Rows: list{"2: north|1", "3: south|2"}},
	})
}

// In a file that is read by ranges, the end of the table may lie far from the last of them.
func TestTheTailIsSeenWhereverRangesEnd(t *testing.T) {
	var body strings.Builder
	var rows list
	body.WriteString("name,n\n")
	for i := range 20000 {
		fmt.Fprintf(&body, "a,%d\n", i)
		rows = append(rows, fmt.Sprintf("%d: a|%d", i+2, i))
	}
	long := strings.Repeat("b,1\n", 8000)
	scantest.Run(t, "read_csv", []scantest.Case{
		{Name: "a total", Files: list{body.String() + "Total,5"}, Rows: rows, Problems: list{"20002 malformed"}},
		{Name: "a footer", Options: "footer = 2", Files: list{body.String() + "b,1\nEnd\n"}, Rows: rows},
		{Name: "a long footer", Options: "footer = 8000", Files: list{body.String() + long}, Rows: rows},
		{Name: "above blank lines", Files: list{body.String() + "Total,5" + strings.Repeat("\n", 90000)}, Rows: rows, Problems: list{"20002 malformed"}},
		{Name: "one long footer record", Options: "footer = 1", Files: list{body.String() + `"` + long + `",1`}, Rows: rows},
		{Name: "after a long record", Files: list{body.String() + `"` + long + "\",1,2\nTotal,5\n"}, Rows: rows, Problems: list{"3 fields", "a total"}},
	})
}
