// Package spark is the connector that runs a recipe's query on a cluster, through
// Spark Connect. The importer enters at connector.go, which does this:
//
//	session, err := spark.Open(ctx, "sc://cluster:15002", "SPARK_TOKEN")
//	defer session.Close()
//	query, err := session.Prepare(ctx, "SELECT * FROM orc.`/data/events`")
//	rows, err := query.Write(ctx, external.URL, external.Columns)
//
// An import has the executors write parquet, and reads only the files' footers.
// Only a probe fetches rows.
package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"

	"landfall/import/source"
	"landfall/lake/column"
	"landfall/lake/parallel"
	"landfall/lake/parquet"
	"landfall/parser"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = 300 * time.Millisecond
	pingInterval   = 6 * time.Minute // gRPC servers hang up on a client that pings within five

	// A cluster closes a session that makes no call for a while, an hour by default,
	// even if its job is running. Pings do not count as calls.
	heartbeatInterval = 5 * time.Second
)

// settings make the session write parquet as the lake stores it, whatever the cluster's defaults.
const settings = `operation { set {
	pairs { key: "spark.sql.session.timeZone" value: "UTC" }
	pairs { key: "spark.sql.parquet.fieldId.write.enabled" value: "true" }
	pairs { key: "spark.sql.parquet.outputTimestampType" value: "TIMESTAMP_MICROS" }
	pairs { key: "spark.sql.parquet.datetimeRebaseModeInWrite" value: "CORRECTED" }
	pairs { key: "spark.sql.parquet.writeLegacyFormat" value: "false" }
	pairs { key: "spark.sql.execution.arrow.useLargeVarTypes" value: "false" }
}}`

// Session is one statement's session on a cluster.
type Session struct {
	*endpoint
	conn  *grpc.ClientConn
	id    string
	login source.Login

	heartbeat     parallel.Group
	stopHeartbeat context.CancelFunc
}

// Open starts a session. via names the environment variable that holds a token, or is "".
func Open(ctx context.Context, location, via string) (*Session, error) {
	login, err := source.LoginTo(location, via)
	if err != nil {
		return nil, err
	}
	s := &Session{id: uuid.NewString(), login: login}
	if s.endpoint, err = parseLocation(login.Location); err != nil {
		return nil, err
	}
	if s.token = cmp.Or(login.Password, s.token); s.token != "" {
		s.headers.Set("authorization", "Bearer "+s.token)
	}
	s.conn, err = grpc.NewClient("passthrough:///"+s.address(),
		grpc.WithTransportCredentials(s.transport()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, s.userError(ctx, err)
	}
	ctx, s.stopHeartbeat = context.WithCancel(ctx)
	if err := s.call(ctx, "Config", settings, nil); err != nil {
		s.Close()
		return nil, err
	}
	s.heartbeat.Go(func() error { return s.keepAlive(ctx) })
	return s, nil
}

// keepAlive makes a cheap call at intervals until ctx ends. It ignores a call
// that fails, since the job's own stream reports a cluster that has gone.
func (s *Session) keepAlive(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(heartbeatInterval):
			_ = s.call(ctx, "Config", `operation { get { keys: "spark.sql.session.timeZone" } }`, nil)
		}
	}
}

// Close ends the session, which stops any job of it that is still running.
func (s *Session) Close() {
	s.stopHeartbeat()
	_ = s.heartbeat.Wait() // it has no result
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = s.call(ctx, "ReleaseSession", "", nil) // failing that, the cluster ends it once it has been idle
	s.conn.Close()
}

// Query is a query that Spark has analyzed, and has not run.
type Query struct {
	Columns []column.Field

	session  *Session
	relation string
}

// Prepare finds a query's columns. It refuses any other statement.
func (s *Session) Prepare(ctx context.Context, sql string) (*Query, error) {
	// Spark runs a command as soon as it sees one, and its grammar allows none in a subquery.
	q := &Query{session: s, relation: fmt.Sprintf("sql { query: %q }", "SELECT * FROM ("+sql+"\n)")}
	var row message
	err := s.call(ctx, "AnalyzePlan", "schema { plan { root { "+q.relation+" } } }", func(response message) {
		row = response.child("schema").child("schema").child("struct")
	})
	if err != nil {
		if words := parser.Identifiers(sql); ctx.Err() == nil && len(words) > 0 && !slices.Contains(queryWords, words[0]) {
			return nil, fmt.Errorf("a Spark source runs only a query, such as SELECT, and not %s", strings.ToUpper(words[0]))
		}
		return nil, err
	}
	if q.Columns, err = columnsOf(row); err != nil {
		return nil, err
	}
	return q, q.refuseScripts(ctx)
}

var queryWords = []string{"select", "with", "from", "values", "table"}

// refuseScripts refuses the one clause with which a query starts a program.
func (q *Query) refuseScripts(ctx context.Context) error {
	var plan string
	err := q.session.call(ctx, "AnalyzePlan", "explain { explain_mode: EXPLAIN_MODE_EXTENDED plan { root { "+q.relation+" } } }", func(response message) {
		plan = response.child("explain").value("explain_string").String()
	})
	for node := range strings.Lines(plan) {
		if strings.HasPrefix(strings.TrimLeft(node, " :+-"), "ScriptTransformation ") {
			return errors.New("a Spark source runs only a query, and TRANSFORM … USING would run a command")
		}
	}
	return err
}

// as returns the query's relation with exactly these columns. An alias gives a
// column its field id, and a cast gives those of a struct's members.
func (q *Query) as(columns []column.Field) string {
	var names, items strings.Builder
	for i, f := range columns {
		fmt.Fprintf(&names, `column_names: "c%d" `, i)
		fmt.Fprintf(&items, `expressions { alias { name: %q %s expr { cast { type { %s } expr { unresolved_attribute { unparsed_identifier: "c%d" }}}}}} `,
			f.Name, fieldID(f), typeText(f.Type), i)
	}
	return fmt.Sprintf("project { input { to_df { input { %s } %s } } %s }", q.relation, &names, &items)
}

const (
	rowCounter   = "landfall_rows"
	writeCommand = `plan { command { write_operation {
		input { collect_metrics {
			input { %s }
			name: %q
			metrics { expression_string { expression: "count(1)" } }
		}}
		source: "parquet" path: %q mode: SAVE_MODE_ERROR_IF_EXISTS
		options { key: "compression" value: "snappy" }
		options { key: "parquet.writer.version" value: "v1" }
		options { key: "parquet.column.statistics.enabled" value: "true" }
		options { key: "parquet.statistics.truncate.length" value: "%d" }
	}}}`
)

// Write has the executors write the result as parquet files in a new directory,
// and returns how many rows they wrote. columns are the query's, with field ids.
func (q *Query) Write(ctx context.Context, dir string, columns []column.Field) (rows int64, err error) {
	if err := checkWritable(columns); err != nil {
		return 0, err
	}
	counted := false
	command := fmt.Sprintf(writeCommand, q.as(columns), rowCounter, dir, parquet.StatisticsLength)
	err = q.session.call(ctx, "ExecutePlan", command, func(response message) {
		for _, metric := range response.children("observed_metrics") {
			if values := metric.children("values"); metric.value("name").String() == rowCounter && len(values) == 1 {
				rows, counted = values[0].value("long").Int(), true
			}
		}
	})
	if err == nil && !counted {
		err = errors.New("the cluster did not report how many rows it wrote, so its files cannot be checked; use Spark 4 or later")
	}
	return rows, err
}
