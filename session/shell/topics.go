package shell

// A topic is a page of help. Its indented lines are examples, which run in the
// order of the pages, given exports/orders.csv.
type topic struct {
	name    string
	aliases string // other words that lead to it
	text    string
}

const introduction = `Name a source, say what to land from it, and import whenever it changes:

  DECLARE SOURCE shop SET (location: 'exports');
  DECLARE RECIPE orders FROM shop AS $$ SELECT * FROM read_csv('*.csv') $$;
  SELECT count(*) FROM orders;
  IMPORT ALL;

Queries are DuckDB SQL. End each statement with a semicolon.
`

var topics = []topic{
	{"source", "declare sources", `DECLARE SOURCE name SET (option: value, …)
Names a place to read from.

location      a directory, or a URL: s3, gs, azblob, sftp, https or a database's
type          files (default), csv, json, parquet, relational_db or spark
via           the environment variable that holds the password or token
ready         a directory counts once it holds this file, as in '_SUCCESS'
settle        a file counts once it is this old, as in '5 minutes'
identity      for SFTP: the file of a private key
known_hosts   for SFTP: the file that holds the server's key
driver        an ADBC driver, for other databases

  DECLARE SOURCE shop SET (location: 'exports');
  DECLARE SOURCE crm SET (type: relational_db,
    location: 'postgres://ann@db/crm', via: CRM_PASSWORD);
`},
	{"recipe", "declare recipes rules", `DECLARE RECIPE name [(rules)] [ON dataset] [FROM source] [SET (…)] AS $$…$$
Defines a table and lands it. Declaring the same again does nothing.

rules            name type [NOT NULL] [UNIQUE] [CHECK (…)], as in CREATE TABLE
on_error         abort (default), reject or warn
max_rejects      fail past this many rejects, as in 100 or '1%'
max_shrink       fail if the source loses more rows, as in 500 or '10%'
allow_empty      let an import empty the table
key              keep one row for each value of these columns
cursor           a column that grows whenever its row changes
delete_when      a key is deleted if its last row matches, as in $$ op = 'D' $$
retain           keep the rows of files that have gone
append_only      the files are logs, which may grow, rotate or be overwritten
history          keep old rows, with valid_from and valid_to
valid_from       with history: the source's column that dates each row
history_ignores  with history: columns whose change makes no new row
keep_versions    earlier versions to keep: 5 (default), 0 or '7 days'
publish          also keep delta or iceberg metadata

  DECLARE RECIPE orders (id BIGINT NOT NULL, amount DECIMAL(12,2))
  FROM shop SET (key: id, on_error: reject)
  AS $$ SELECT * FROM read_csv('orders*.csv') $$;
  DECLARE RECIPE revenue AS $$ SELECT sum(amount) AS total FROM orders $$;
`},
	{"check", "declare checks", `DECLARE CHECK name [ON dataset] [SET (severity: error | warn)] AS $$…$$
A query for the rows that should not exist. It runs now, and before any commit
that changes a table that it reads. If it returns rows, the commit fails, or
with warn gives a notice. record.checks has each check's last result.

  DECLARE CHECK no_refunds AS $$ FROM orders WHERE amount < 0 $$;
  DROP CHECK no_refunds;
`},
	{"dataset", "declare datasets", `DECLARE DATASET name [SET (purpose: '…')]
Makes a group of tables. The dataset main always exists.

  DECLARE DATASET finance SET (purpose: 'Month-end reports');
`},
	{"use", "", `USE dataset
Chooses the dataset that plain table names refer to. The prompt shows it.

  USE main;
`},
	{"import", "upstream downstream keep force", `IMPORT ALL | table, … [WITH UPSTREAM | WITH DOWNSTREAM] [KEEP GOING] [FORCE]
Brings tables up to date with their sources in one commit, reading only what
it must. A failed import changes nothing.

ALL               every table; after a USE, those of that dataset
WITH UPSTREAM     also the tables that these read
WITH DOWNSTREAM   also the tables that read these
KEEP GOING        commit the tables that succeed, even if others fail
FORCE             accept, once, a source that shrank or a file that is cut short

  IMPORT orders WITH DOWNSTREAM;
  IMPORT ALL;
`},
	{"transaction", "transactions begin commit rollback", `BEGIN; … COMMIT;  |  BEGIN; … ROLLBACK;
All that stands between BEGIN and COMMIT is one commit, and nobody else sees it
before then. A declaration lands at the next IMPORT, query or COMMIT. The prompt
shows * meanwhile, and a statement that fails there undoes only itself.
The flag -1 wraps a whole run in a transaction, and --dry-run discards it.

  BEGIN;
  DECLARE RECIPE revenue AS $$ SELECT sum(amount) / 100 AS total FROM orders $$;
  FROM changes('revenue');
  COMMIT;
`},
	{"versions", "version at changes restore undo", `table AT (VERSION => n)  |  table AT (TIMESTAMP => time)
changes('table' [, from [, to]])
RESTORE table | ALL TO VERSION n | TO TIMESTAMP '2026-03-01 02:00:00'
A table keeps its 5 earlier versions, which record.versions lists. changes gives
the net difference, by default that of the last version. RESTORE makes a new
version equal to an old one, with its recipe.

  FROM revenue AT (VERSION => 1);
  FROM changes('revenue', 1, 2);
  RESTORE revenue TO VERSION 1;
`},
	{"explain", "", `EXPLAIN IMPORT …  |  EXPLAIN query
Shows what an import would read and why, or a query's plan.

  EXPLAIN IMPORT ALL;
`},
	{"probe", "", `PROBE source AS $$ query $$
Runs a recipe's query at its source and shows the result. Nothing lands.

  PROBE shop AS $$ SELECT * FROM 'orders*.csv' LIMIT 5 $$;
`},
	{"verify", "", `VERIFY table  |  VERIFY ALL
Runs the recipe in full, and fails if the table differs from the result.

  VERIFY orders;
`},
	{"readers", "select reader", `read_csv, read_json, read_parquet, read_xlsx, read_avro, read_xml, read_fixed,
read_lines
Each takes a glob or a list of globs, then options; .help read_csv lists them.
FROM 'glob' picks the reader by extension. Paths are under the source in a
recipe or probe, and under the current directory in a query. A zip or tar
archive is a directory in a glob, as in '*.zip/orders*.csv'.

skip = 2, footer = 1               lines above and rows below the table
header_rows = 2                    a header of several rows
row_names = true                   a header that is one name short
null_padding = true                rows that leave out their empty last fields
delim = 'whitespace'               columns parted by runs of spaces
skip_blank = false                 blank lines as NULLs
skip_totals = true                 subtotals among the rows
aliases = {'total': ['Sum']}       a column that was renamed
latest = true                      only the last file
sheet = '*26', sheet_name = true   a sheet for each month
records = 'data.items'             the rows inside a JSON envelope
types = {'sum': 'DECIMAL(12,2)'}   money, such as $1,200.50 or (33.52)

  SELECT * FROM read_csv('exports/*.csv', delim = ',', filename = true);
  SELECT line_number, line FROM read_lines('exports/*.csv');
`},
	{"record", "select rejects", `record.imports, rejects, tables, files, versions, checks, dependencies,
recipes, sources, datasets
Read-only tables of what was declared and what each import did.

  SELECT file, line, rule, value FROM record.rejects;
  SELECT table_name, mode, landed_rows FROM record.imports;
`},
	{"export", "copy xlsx bom", `COPY table | (query) TO 'file' [(option value, …)]
EXPORT DATASET name TO 'file.duckdb'
COPY writes CSV, JSON, parquet or a workbook, by the file's extension. BOM
starts a CSV with a byte order mark, and SHEET names a worksheet. EXPORT writes
a dataset's tables to a file that DuckDB and BI tools open.

  COPY orders TO 'orders.xlsx' (SHEET 'Orders');
  COPY (FROM revenue) TO 'revenue.csv' (BOM);
  EXPORT DATASET main TO 'main.duckdb';
`},
	{"alter", "rename", `ALTER TABLE [IF EXISTS] table RENAME TO name
ALTER TABLE table RENAME COLUMN old TO new
A renamed table keeps its rows, versions and record. RENAME COLUMN says where
retained and closed rows' values go. A rename that leaves a recipe wrong is
refused, unless the same transaction declares that recipe again.

  ALTER TABLE revenue RENAME TO turnover;
`},
	{"drop", "", `DROP TABLE | SOURCE | DATASET | CHECK [IF EXISTS] name [FORCE]
Refused while a recipe or a check depends on it. A table that holds rows found
nowhere else, through retain or history, needs FORCE.

  DROP TABLE turnover;
`},
	{"vacuum", "", `VACUUM
Compacts tables, forgets their earlier versions and deletes unused files now.
Imports compact and delete by themselves.

  VACUUM;
`},
	{"keys", "", `Enter          run the statement, or go on to its next line
Alt-Enter      add a line in any case
Tab            complete a keyword, name, option or path
Up, Down       recall a statement; once you edit it, move between its lines
Ctrl-R         search the history
Ctrl-A, E      go to the start or end of the line
Ctrl-W, U, K   cut the word before the cursor, all before it, all after it
Ctrl-Y         put back what was cut
Ctrl-C         stop the statement, or clear the input
Ctrl-D         leave
`},
}
