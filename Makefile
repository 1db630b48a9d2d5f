VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST    ?= dist
RELEASE := landfall-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: build test lint dist clean

build:
	go build -ldflags '-X main.version=$(VERSION)' -o landfall ./cmd/landfall

test:
	go test ./...

lint:
	golangci-lint run ./...

# An archive for this platform: the command, the docs and the tour.
dist:
	rm -rf '$(DIST)/$(RELEASE)'
	mkdir -p '$(DIST)/$(RELEASE)'
	go build -ldflags '-s -X main.version=$(VERSION)' -o '$(DIST)/$(RELEASE)/landfall' ./cmd/landfall
	cp -R $(wildcard *.md) docs '$(DIST)/$(RELEASE)'
	tar -C '$(DIST)' -czf '$(DIST)/$(RELEASE).tar.gz' '$(RELEASE)'
	rm -rf '$(DIST)/$(RELEASE)'

clean:
	rm -rf landfall dist
