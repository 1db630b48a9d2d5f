package database

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"landfall/import/format"
	"landfall/parser"
)

// postgresStableOrder makes a query give its rows in the same order on every run,
// which decides the winner among duplicate keys. A scan then starts at the table's
// first page, and no parallel workers race to send their rows.
const postgresStableOrder = `SELECT set_config(name, '0', true) FROM pg_catalog.pg_settings
	WHERE name IN ('synchronize_seqscans', 'max_parallel_workers_per_gather')`

const postgresBegin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SET LOCAL client_encoding = 'UTF8'; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
	SET LOCAL extra_float_digits = 3; ` + postgresStableOrder

type postgres struct{ conn *pgconn.PgConn }

func openPostgres(ctx context.Context, location, password string) (backend, error) {
	if _, err := withPassword(location, ""); err != nil && !strings.Contains(location, ",") { // libpq allows a list of hosts, which is not a valid URL
		return nil, err
	}
	config, err := pgconn.ParseConfig(location)
	if err != nil {
		return nil, err
	}
	if password != "" {
		config.Password = password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "landfall"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to PostgreSQL at %s:%d: %w", config.Host, config.Port, connectCause(err))
	}
	conn.Frontend().SetMaxBodyLen(format.MaxRecord)
	db := &postgres{conn}
	if err := conn.Exec(ctx, postgresBegin).Close(); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// connectCause picks one cause from those of every attempt.
func connectCause(err error) error {
	const badPassword = "28P01"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == badPassword {
		return errors.New(refused.Message + passwordHint)
	} else if ok {
		return errors.New(refused.Message)
	}
	return networkCause(err)
}

func (db *postgres) describe(ctx context.Context, sql string) ([]resultColumn, error) {
	// Preparing runs nothing, and takes one statement only.
	statement, err := db.conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, placeError(err, sql)
	}
	_, err = db.conn.Prepare(ctx, "", asSubquery(sql), nil)
	if _, refused := errors.AsType[*pgconn.PgError](err); refused {
		return nil, errNotAQuery
	}
	if len(statement.ParamOIDs) > 0 {
		return nil, errors.New("a recipe cannot take parameters; write the value in its place")
	}
	if err != nil {
		return nil, err
	}
	described := make([]resultColumn, len(statement.Fields))
	for i, f := range statement.Fields {
		if described[i], err = db.column(ctx, f); err != nil {
			return nil, err
		}
	}
	return described, nil
}

// placeError turns the server's position, in characters from 1, into an offset in sql.
func placeError(err error, sql string) error {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	offset := -1
	if characters := []rune(sql); refused.Position > 0 {
		offset = len(string(characters[:min(int(refused.Position)-1, len(characters))]))
	}
	return &parser.Error{Offset: offset, Message: "PostgreSQL: " + refused.Message, Hint: refused.Hint}
}

// lookUpType follows domains and arrays down to a type that is neither.
const lookUpType = `WITH RECURSIVE step(oid, modifier, is_array, depth) AS (
		SELECT $1::oid, $2::int, false, 0
		UNION ALL
		SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
			CASE WHEN modifier < 0 THEN typtypmod ELSE modifier END, is_array OR typtype <> 'd', depth + 1
		FROM step JOIN pg_catalog.pg_type t ON t.oid = step.oid
		WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0 AND NOT is_array)
	SELECT oid, modifier, is_array, typtype = 'c' OR typname IN ('record', 'hstore'),
		(SELECT attndims = 1 FROM pg_catalog.pg_attribute WHERE attrelid = $3::oid AND attnum = $4::int)
	FROM step JOIN pg_catalog.pg_type USING (oid) ORDER BY depth DESC LIMIT 1`

func (db *postgres) column(ctx context.Context, f pgconn.FieldDescription) (postgresColumn, error) {
	c := postgresColumn{label: f.Name, oid: f.DataTypeOID, modifier: f.TypeModifier}
	if _, plain := postgresScalar(c.oid); plain || c.oid == oidNumeric {
		return c, nil
	}
	args := [][]byte{fmt.Append(nil, c.oid), fmt.Append(nil, c.modifier), fmt.Append(nil, f.TableOID), fmt.Append(nil, f.TableAttributeNumber)}
	result := db.conn.ExecParams(ctx, lookUpType, args, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) == 0 {
		return c, result.Err
	}
	row := result.Rows[0]
	oid, _ := strconv.ParseUint(string(row[0]), 10, 32)
	modifier, _ := strconv.ParseInt(string(row[1]), 10, 32)
	c.oid, c.modifier = uint32(oid), int32(modifier)
	c.isArray, c.isRecord, c.isFlat = string(row[2]) == "t", string(row[3]) == "t", string(row[4]) == "t"
	return c, nil
}

func (db *postgres) read(ctx context.Context, s selection, to *blockWriter) error {
	_, err := db.conn.CopyTo(ctx, &copyDecoder{to: to}, "COPY ("+s.wrapped()+") TO STDOUT (FORMAT binary)")
	if _, large := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); large {
		return errLargeRecord
	}
	if err != nil {
		return placeError(err, "")
	}
	return nil
}

func (db *postgres) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	// A connection that was interrupted is still asking the server to stop its query.
	_ = db.conn.Close(ctx)
	select {
	case <-db.conn.CleanupDone():
	case <-ctx.Done():
	}
	return nil
}

// copyDecoder decodes binary COPY data, which the server sends a row to a message.
type copyDecoder struct {
	to      *blockWriter
	started bool
}

var errCopyData = errors.New("PostgreSQL sent COPY data that does not match the query's columns")

func (d *copyDecoder) Write(message []byte) (int, error) {
	const headerSize, trailer = 19, "\xff\xff"
	data := message
	if !d.started {
		d.started, data = true, data[min(headerSize, len(data)):]
	}
	if len(data) == 0 || string(data) == trailer {
		return len(message), nil
	}
	columns, sinks := d.to.columns, d.to.sinks
	if len(data) < 2 || int(binary.BigEndian.Uint16(data)) != len(columns) {
		return 0, errCopyData
	}
	data = data[2:]
	for i := range columns {
		value, rest, ok := cutValue(data)
		switch {
		case !ok:
			return 0, errCopyData
		case value == nil:
			sinks[i].AppendNull()
		default:
			columns[i].fromBinary(&sinks[i], value)
		}
		data = rest
	}
	if len(data) > 0 {
		return 0, errCopyData
	}
	return len(message), d.to.endRow(len(message))
}

// cutValue splits off a value that follows its length. A NULL is nil.
func cutValue(data []byte) (value, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	size, rest := int(int32(binary.BigEndian.Uint32(data))), data[4:]
	if size < 0 || size > len(rest) {
		return nil, rest, size < 0
	}
	return rest[:size], rest[size:], true
}
