package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"google.golang.org/api/googleapi"
)

// Explain returns a provider's error as one line that gives the cause. It leaves
// out the request's URL, which may hold a token, and never passes for io.EOF.
func Explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	switch status := httpStatus(err); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the connection was dropped")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("access was denied (%s); check the credentials in the environment", reason(err))
	case status >= http.StatusMultipleChoices:
		return fmt.Errorf("the store answered %d %s (%s)", status, http.StatusText(status), reason(err))
	default:
		return err
	}
}

// httpStatus returns the status of the response behind err, or 0.
func httpStatus(err error) int {
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return failed.HTTPStatusCode()
	}
	if failed, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return failed.StatusCode
	}
	if failed, ok := errors.AsType[*googleapi.Error](err); ok {
		return failed.Code
	}
	if errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist) {
		return http.StatusNotFound
	}
	return 0
}

func reason(err error) string {
	if failed, ok := errors.AsType[smithy.APIError](err); ok {
		return failed.ErrorCode() + ": " + failed.ErrorMessage()
	}
	if failed, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return failed.ErrorCode
	}
	if failed, ok := errors.AsType[*googleapi.Error](err); ok && failed.Message != "" {
		return failed.Message
	}
	return err.Error()
}
