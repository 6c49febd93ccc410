package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// Spec returns api/openapi.yaml. Callers share it and must not change it.
func Spec(t testing.TB) *openapi3.T {
	t.Helper()
	spec, err := loadSpec()
	if err != nil {
		t.Fatal(err)
	}
	return spec.doc
}

type spec struct {
	doc    *openapi3.T
	router routers.Router
}

var loadSpec = sync.OnceValues(func() (spec, error) {
	root, err := moduleRoot()
	if err != nil {
		return spec{}, err
	}
	for _, file := range []string{"text/csv", "application/x-ndjson", "application/vnd.apache.parquet", "application/vnd.auditapi.export"} {
		openapi3filter.RegisterBodyDecoder(file, openapi3filter.FileBodyDecoder)
	}
	loader := openapi3.NewLoader()
	doc, err := loader.LoadFromFile(filepath.Join(root, "api", "openapi.yaml"))
	if err != nil {
		return spec{}, err
	}
	if err := doc.Validate(loader.Context); err != nil {
		return spec{}, err
	}
	router, err := gorillamux.NewRouter(doc)
	return spec{doc, router}, err
})

// OperationOf returns the id of the operation that a request calls, or an error if the document does not allow it.
func OperationOf(req *http.Request) (string, error) {
	spec, err := loadSpec()
	if err != nil {
		return "", err
	}
	route, params, err := spec.router.FindRoute(req)
	if err != nil {
		return "", err
	}
	return route.Operation.OperationID, openapi3filter.ValidateRequest(req.Context(), &openapi3filter.RequestValidationInput{
		Request: req, PathParams: params, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	})
}

// conforms returns an error unless the document lists the response's status for the request's route, and
// the headers and the body fit. A route that the document lacks must be refused.
func conforms(req *http.Request, res Response) error {
	spec, err := loadSpec()
	if err != nil {
		return err
	}
	route, params, err := spec.router.FindRoute(req)
	switch {
	case errors.Is(err, routers.ErrPathNotFound) && res.Status == http.StatusNotFound,
		errors.Is(err, routers.ErrMethodNotAllowed) && res.Status == http.StatusMethodNotAllowed:
		return nil
	case err != nil:
		return fmt.Errorf("the server answered a route that is not documented: %w", err)
	}
	return openapi3filter.ValidateResponse(req.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, PathParams: params, Route: route},
		Status:                 res.Status,
		Header:                 res.Header,
		Body:                   io.NopCloser(bytes.NewReader(res.Body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
