package engine

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"landfall/parser"
)

// Error is DuckDB's refusal of a statement. It does not quote the SQL, which
// may have been rewritten since the user saw it.
type Error struct {
	Message string
	Offset  int    // bytes into the SQL, or -1
	Type    string // DuckDB's own name for the kind of error, such as "Parser" or "Binder"; may be ""

	// These are set if the statement names something that does not exist.
	MissingKind string // such as "Table" or "Scalar Function"
	MissingName string
}

func (e *Error) Error() string { return e.Message }

// failureMark precedes the number of a Go error in a message given to DuckDB.
const failureMark = "landfall failure #"

// fail keeps err and returns a message from which decodeError recovers it.
func (db *DB) fail(err error) string {
	return failureMark + strconv.FormatInt(db.failures.add(err), 10)
}

func (db *DB) decodeError(message string) error {
	if _, number, found := strings.Cut(message, failureMark); found {
		var id int64
		_, _ = fmt.Sscanf(number, "%d", &id)
		if err, ok := db.failures.get(id); ok {
			db.failures.remove(id)
			return err
		}
	}
	if err := mountFailure(message); err != nil {
		return err
	}
	return parseError(message)
}

// parseError reads one of DuckDB's messages, which are mostly JSON.
func parseError(message string) error {
	// A commit or a checkpoint that runs out of memory fails with another type, but gives the same advice.
	if strings.Contains(message, "(SET "+memorySetting+"=") {
		return outOfMemory(message)
	}
	var report struct {
		Type     string `json:"exception_type"`
		Message  string `json:"exception_message"`
		Position string `json:"position"`
		Subtype  string `json:"error_subtype"`
		Kind     string `json:"type"`
		Name     string `json:"name"`
	}
	start := strings.IndexByte(message, '{')
	if start < 0 || json.Unmarshal([]byte(message[start:]), &report) != nil || report.Type == "" {
		message, _, _ = strings.Cut(message, "\nLINE ")
		return &Error{Message: strings.TrimSpace(message), Offset: -1}
	}
	if report.Type == "Out of Memory" {
		return outOfMemory(report.Message)
	}
	offset, err := strconv.Atoi(report.Position)
	if err != nil {
		offset = -1
	}
	failure := &Error{Message: report.Type + " Error: " + abridge(strings.TrimSpace(report.Message)), Offset: offset, Type: report.Type}
	if report.Subtype == "MISSING_ENTRY" {
		failure.MissingKind, failure.MissingName = report.Kind, report.Name
	}
	return failure
}

// outOfMemory replaces DuckDB's message, whose advice is about its own settings.
func outOfMemory(message string) error {
	if strings.Contains(message, "max_temp_directory_size") {
		return parser.Errorf(parser.OutOfMemory, "out of memory, and the disk is too full to spill to").WithHint("free some space on it, or raise --memory")
	}
	return parser.Errorf(parser.OutOfMemory, "out of memory").WithHint("raise --memory, or lower --threads")
}

// abridge cuts short a list of a function's overloads, of which + has dozens.
func abridge(message string) string {
	const heading, shown = "Candidate functions:\n", 5
	cause, list, _ := strings.Cut(message, heading)
	candidates := strings.Split(list, "\n")
	if len(candidates) <= shown+1 {
		return message
	}
	return fmt.Sprintf("%s%s%s\n\tand %d more", cause, heading, strings.Join(candidates[:shown], "\n"), len(candidates)-shown)
}
