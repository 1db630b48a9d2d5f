package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"landfall/parser"
	"landfall/record/durable"
)

// urlFile is where a workspace remembers its PostgreSQL record.
const urlFile = "record.url"

// connectTimeout applies unless the URL sets connect_timeout.
const connectTimeout = 10 * time.Second

// keepalives make the server notice a vanished machine, and so free its locks, within a minute.
const keepalives = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; "

// postgres keeps the record in a PostgreSQL database.
type postgres struct {
	workspace, url string
	saveURL        bool // in urlFile, once the record exists
	config         *pgx.ConnConfig
	advisoryLocks
}

// CheckURL refuses what cannot be Options.URL.
func CheckURL(text string) error {
	_, err := parsePostgresURL(text)
	return err
}

// parsePostgresURL never repeats text that may hold a password.
func parsePostgresURL(text string) (*pgx.ConnConfig, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "postgres" && parsed.Scheme != "postgresql" {
		return nil, errors.New("--record takes a URL such as postgres://user@host/database")
	}
	_, hasPassword := parsed.User.Password()
	for name := range parsed.Query() {
		hasPassword = hasPassword || strings.Contains(parser.Fold(name), "password")
	}
	// A later @ means that an unescaped character in a password cut the URL's first part short.
	if hasPassword || strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, errors.New("--record must not contain a password; put it in PGPASSWORD or ~/.pgpass")
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// newPool returns connections that the server does not close for being idle. The
// one that holds a command's locks is idle for as long as an import reads.
func (p *postgres) newPool() *sql.DB {
	return stdlib.OpenDB(*p.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// Before PostgreSQL 14 there is no such setting, and SET would fail.
		return conn.PgConn().Exec(ctx, "SELECT set_config('idle_session_timeout', '0', false) WHERE current_setting('idle_session_timeout', true) <> '0'").Close()
	}))
}

func (p *postgres) open(ctx context.Context) (*sql.DB, error) {
	pool := p.newPool()
	var exists bool
	err := pool.QueryRowContext(ctx, "SELECT to_regclass('landfall_setting') IS NOT NULL").Scan(&exists)
	if exists {
		err = p.remember()
	}
	if err == nil && exists {
		return pool, nil
	}
	pool.Close()
	if err != nil {
		return nil, fmt.Errorf("open the record at %s: %w", p.url, err)
	}
	return nil, nil
}

func (p *postgres) remember() error {
	if !p.saveURL {
		return nil
	}
	if err := os.MkdirAll(p.workspace, 0o777); err != nil {
		return err
	}
	path := filepath.Join(p.workspace, urlFile)
	unfinished := path + "." + keyText(rand.Uint64())
	defer os.Remove(unfinished)
	if err := os.WriteFile(unfinished, []byte(p.url+"\n"), 0o666); err != nil {
		return err
	}
	return durable.Rename(unfinished, path)
}

func (p *postgres) create(_ context.Context, fill func(*sql.DB) error) error {
	pool := p.newPool()
	defer pool.Close()
	return fill(pool)
}

func (*postgres) begin(ctx context.Context, pool *sql.DB, a access) (*sql.Conn, error) {
	const beginWrite = "BEGIN ISOLATION LEVEL READ COMMITTED; " + keepalives + "SELECT pg_advisory_xact_lock(1279675974, 0)"
	return start(ctx, pool, [...]string{
		read:        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		write:       beginWrite,
		writeNoSync: beginWrite + "; SET LOCAL synchronous_commit = off",
	}[a])
}

func (*postgres) adapt(ctx context.Context, statement string) (context.Context, string) {
	var numbered strings.Builder
	for i, part := range strings.Split(statement, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return ctx, numbered.String()
}

func (*postgres) typeName(t columnType) string {
	return [...]string{intType: "BIGINT", textType: "VARCHAR", boolType: "BOOLEAN", uuidType: "UUID", timeType: "TIMESTAMPTZ", bytesType: "BYTEA"}[t]
}

func (*postgres) format(tx *Tx) (format int, err error) {
	err = tx.Query("SELECT value FROM landfall_setting WHERE name = 'format'").Scan(&format)
	return format, err
}

func (*postgres) saveFormat(tx *Tx, format int) error {
	return tx.SaveSetting("format", strconv.Itoa(format))
}

// instance is the object id of one of our tables, which a dump does not keep.
func (*postgres) instance(tx *Tx) (instance string, err error) {
	err = tx.Query("SELECT 'oid ' || 'landfall_setting'::regclass::oid").Scan(&instance)
	return instance, err
}
