package table

import (
	"errors"

	"landfall/import/read/format"
)

func open(format.Input, Source, bool) (format.File, error) {
	return nil, errors.ErrUnsupported
}
