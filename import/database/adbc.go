package database

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow-adbc/go/adbc"
	"github.com/apache/arrow-adbc/go/adbc/drivermgr"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// adbcDatabase is any database behind an ADBC driver. Its transaction is never
// committed, and is read-only and one snapshot as far as the driver can be told.
type adbcDatabase struct {
	inUse sync.Mutex // held during calls to the driver, which cannot be interrupted
	db    adbc.Database
	conn  adbc.Connection

	// A driver gives columns only with rows, so the result that describes a
	// query stays open for the read that is likely to follow.
	described map[string][]native
	sql       string
	statement adbc.Statement
	result    array.RecordReader
}

// call runs work in the background, and leaves it there if ctx ends first.
func (a *adbcDatabase) call(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		a.inUse.Lock()
		err := work()
		a.inUse.Unlock()
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func openADBC(ctx context.Context, driver, location, password string) (backend, error) {
	options := map[string]string{"driver": driver, adbc.OptionKeyURI: location}
	if password != "" && strings.Contains(location, "@") {
		u, err := withPassword(location, password)
		if err != nil {
			return nil, err
		}
		options[adbc.OptionKeyURI] = u.String()
	} else if password != "" {
		options[adbc.OptionKeyPassword] = password
	}
	a := &adbcDatabase{described: map[string][]native{}}
	if err := a.call(ctx, func() error { return a.connect(ctx, options) }); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot connect with the ADBC driver %s: %w", driver, err), a.close())
	}
	return a, nil
}

func (a *adbcDatabase) connect(ctx context.Context, options map[string]string) (err error) {
	if a.db, err = (drivermgr.Driver{}).NewDatabase(options); err != nil {
		return err
	}
	if a.conn, err = a.db.Open(ctx); err != nil {
		return err
	}
	// Drivers differ in what they support, so each safeguard is asked for in turn.
	set := a.conn.(adbc.PostInitOptions).SetOption
	readOnly := set(adbc.OptionKeyReadOnly, adbc.OptionValueEnabled)
	isolated := set(adbc.OptionKeyIsolationLevel, string(adbc.LevelRepeatableRead))
	manual := set(adbc.OptionKeyAutoCommit, adbc.OptionValueDisabled)
	if manual == nil && (readOnly != nil || isolated != nil) && a.exec(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY") != nil {
		return a.conn.Rollback(ctx)
	}
	return nil
}

func (a *adbcDatabase) prepare(sql string) (err error) {
	a.endStatement()
	if a.statement, err = a.conn.NewStatement(); err != nil {
		return err
	}
	return a.statement.SetSqlQuery(sql)
}

func (a *adbcDatabase) exec(ctx context.Context, sql string) error {
	defer a.endStatement()
	if err := a.prepare(sql); err != nil {
		return err
	}
	_, err := a.statement.ExecuteUpdate(ctx)
	return err
}

// run opens the result of a query, unless it is open and unread.
func (a *adbcDatabase) run(ctx context.Context, sql string) (err error) {
	if a.result != nil && a.sql == sql {
		return nil
	}
	if err := a.prepare(sql); err != nil {
		return err
	}
	a.sql = sql
	a.result, _, err = a.statement.ExecuteQuery(ctx)
	return err
}

func (a *adbcDatabase) endStatement() {
	if a.result != nil {
		a.result.Release()
	}
	if a.statement != nil {
		a.statement.Close()
	}
	a.result, a.statement = nil, nil
}

func (a *adbcDatabase) describe(ctx context.Context, sql string) ([]native, error) {
	err := a.call(ctx, func() error {
		if a.described[sql] != nil {
			return nil
		}
		if err := a.run(ctx, asSubquery(sql)); err != nil {
			return err
		}
		var natives []native
		for _, f := range a.result.Schema().Fields() {
			t, err := arrowFieldType(f)
			if err != nil {
				return fmt.Errorf("column %s: %w", strconv.Quote(f.Name), err)
			}
			natives = append(natives, arrowColumn{f.Name, t})
		}
		a.described[sql] = natives
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a.described[sql], nil
}

func (a *adbcDatabase) read(ctx context.Context, s selection, to *filler) error {
	sql := s.simplest()
	if sql == s.sql {
		sql = asSubquery(sql)
	}
	err := a.call(ctx, func() error { return a.run(ctx, sql) })
	for more := true; more && err == nil; {
		err = a.call(ctx, func() error {
			if more = a.result.Next(); more {
				return nil
			}
			defer a.endStatement()
			return a.result.Err()
		})
		if err != nil {
			return err
		}
		if more {
			err = fillFromRecord(a.result.RecordBatch(), to)
		}
	}
	return err
}

// close does not wait long, since a driver may first read a result to its end.
func (a *adbcDatabase) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = a.call(ctx, func() error {
		a.endStatement()
		if a.conn != nil {
			_ = a.conn.Rollback(ctx)
			a.conn.Close()
		}
		if a.db != nil {
			a.db.Close()
		}
		return nil
	})
	return nil
}
