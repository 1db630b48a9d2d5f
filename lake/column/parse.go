package column

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxDepth is how deep a type, or a value in a source file, may nest.
const MaxDepth = 128

// MaxColumns is how many columns a table, or a source file, may have.
const MaxColumns = 16384

var aliases = map[string]Kind{
	"BOOL": Boolean, "INT1": Int8, "INT2": Int16, "INT16": Int16, "SHORT": Int16,
	"INT": Int32, "INT4": Int32, "INT32": Int32, "INT8": Int64, "INT64": Int64, "LONG": Int64,
	"UINT8": Uint8, "UINT16": Uint16, "UINT32": Uint32, "UINT64": Uint64,
	"REAL": Float, "FLOAT4": Float, "FLOAT8": Double, "DOUBLE PRECISION": Double,
	"NUMERIC": Decimal, "DEC": Decimal, "DATETIME": Timestamp, "TIMESTAMP_US": Timestamp,
	"TIME WITHOUT TIME ZONE": Time, "TIMESTAMP WITHOUT TIME ZONE": Timestamp, "TIMESTAMP WITH TIME ZONE": TimestampTZ,
	"TEXT": Varchar, "STRING": Varchar, "CHAR": Varchar, "CHARACTER": Varchar, "CHARACTER VARYING": Varchar,
	"BPCHAR": Varchar, "NVARCHAR": Varchar, "JSONB": JSON, "BYTEA": Blob, "BINARY": Blob, "VARBINARY": Blob,
}

var typeToken = regexp.MustCompile(`"(?:[^"]|"")*"|[\pL\pN_$]+|\S`)

// Parse reads a type in DuckDB's or PostgreSQL's spelling. As in DuckDB, a
// bare DECIMAL is DECIMAL(18,3) and the length of a VARCHAR(n) is not kept.
func Parse(sql string) (Type, error) {
	p := typeParser{tokens: typeToken.FindAllString(sql, -1)}
	t, err := p.parseType(0)
	if err == nil && len(p.tokens) > 0 {
		err = fmt.Errorf("unexpected %s", p.tokens[0])
	}
	if err != nil {
		return Type{}, fmt.Errorf("type %s: %w", sql, err)
	}
	return t, nil
}

type typeParser struct{ tokens []string }

func (p *typeParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *typeParser) accept(token string) bool {
	if len(p.tokens) == 0 || !strings.EqualFold(p.tokens[0], token) {
		return false
	}
	p.next()
	return true
}

func (p *typeParser) expect(token string) error {
	if !p.accept(token) {
		return fmt.Errorf("%s is missing", token)
	}
	return nil
}

func (p *typeParser) parseType(depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, fmt.Errorf("nested past the limit of %d levels", MaxDepth)
	}
	t, err := p.parseBase(depth)
	for err == nil && p.accept("[") {
		t, err = ListOf(t), p.expect("]")
	}
	return t, err
}

func (p *typeParser) parseBase(depth int) (Type, error) {
	name := p.parseName()
	if name == "TIME" || name == "TIMESTAMP" || name == "TIMESTAMPTZ" {
		if places, err := p.parseSizes(); err != nil || places != nil && !slices.Equal(places, []int{6}) {
			return Type{}, errors.New("times are kept to 6 places; leave the number out")
		}
		name = strings.TrimSpace(name + " " + p.parseName())
	}
	switch kind := kindNamed(name); {
	case name == "HUGEINT" || name == "INT128":
		return DecimalOf(MaxPrecision, 0), nil
	case kind == Invalid || kind == List:
		return Type{}, errors.New("a table cannot store it")
	case kind == Struct || kind == Map:
		return p.parseMembers(kind, depth)
	case kind == Decimal:
		return p.parseDecimal()
	case kind == Varchar:
		_, err := p.parseSizes()
		return kind.Type(), err
	default:
		return kind.Type(), nil
	}
}

func (p *typeParser) parseName() string {
	var words []string
	for len(p.tokens) > 0 && !strings.Contains("()[],", p.tokens[0]) {
		words = append(words, strings.ToUpper(p.next()))
	}
	return strings.Join(words, " ")
}

func kindNamed(name string) Kind {
	for kind := range kinds {
		if kinds[kind].name == name {
			return Kind(kind)
		}
	}
	return aliases[name]
}

func (p *typeParser) parseSizes() ([]int, error) {
	if !p.accept("(") {
		return nil, nil
	}
	var sizes []int
	for more := true; more; more = p.accept(",") {
		size, err := strconv.Atoi(p.next())
		if err != nil {
			return nil, errors.New("its size is not a whole number")
		}
		sizes = append(sizes, size)
	}
	return sizes, p.expect(")")
}

func (p *typeParser) parseDecimal() (Type, error) {
	sizes, err := p.parseSizes()
	if err != nil || sizes == nil {
		return DecimalOf(18, 3), err
	}
	sizes = append(sizes, 0)
	precision, scale := sizes[0], sizes[1]
	if len(sizes) > 3 || precision < 1 || precision > MaxPrecision || scale > precision {
		return Type{}, fmt.Errorf("a decimal has 1 to %d digits, and no more places than digits", MaxPrecision)
	}
	return DecimalOf(precision, scale), nil
}

func (p *typeParser) parseMembers(kind Kind, depth int) (Type, error) {
	if err := p.expect("("); err != nil {
		return Type{}, err
	}
	var fields []Field
	for more := true; more; more = p.accept(",") {
		var name string
		if kind == Struct {
			name = unquoteName(p.next())
		}
		t, err := p.parseType(depth + 1)
		if err != nil {
			return Type{}, err
		}
		fields = append(fields, Field{Name: name, Type: t})
	}
	if kind == Struct {
		return StructOf(fields...), p.expect(")")
	}
	if len(fields) != 2 {
		return Type{}, errors.New("a map has a key type and a value type")
	}
	return MapOf(fields[0].Type, fields[1].Type), p.expect(")")
}

func unquoteName(token string) string {
	if len(token) < 2 || token[0] != '"' {
		return token
	}
	return strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)
}
