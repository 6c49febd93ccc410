GOLANGCI_VERSION := 2.15.0
# The one on PATH if it is that version, and otherwise one that is built into bin/.
GOLANGCI := $(or \
	$(if $(filter $(GOLANGCI_VERSION),$(shell golangci-lint version --short 2>/dev/null)),$(shell command -v golangci-lint)), \
	$(CURDIR)/bin/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint)

MODULES := $(dir $(shell find . -name node_modules -prune -o -name go.mod -not -path '*/testdata/*' -not -path '*/.*' -print))
in-each-module = for dir in $(MODULES); do (cd "$$dir" && $(1)) || exit; done

# `make vet` has every check that go test would make, and go test would analyse each dependency again for them.
GOTEST := go test -count=1 -vet=off

# Where `make node` installs Node.js, if the machine lacks it.
export PATH := $(CURDIR)/bin/node/bin:$(PATH)

.PHONY: build dist dist-binaries test race topologies postgres lint vet generate current

build:
	go build -o bin/ ./cmd/auditapi

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

# The binaries, the clients' packages, and their checksums.
dist: dist-binaries
	$(MAKE) dist-clients
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) auditapi-* >SHA256SUMS

# One static binary for each platform.
dist-binaries:
	@test -n "$(VERSION)" || { echo "outside a git checkout, set VERSION" >&2; exit 1; }
	rm -rf dist
	for platform in $(PLATFORMS); do \
		export CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} && \
		go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)' \
			-o "dist/auditapi-$(VERSION)-$$platform$$(go env GOEXE)" ./cmd/auditapi || exit; \
	done

# Flags for go test go in TESTFLAGS, as in `make test TESTFLAGS=-failfast`.
test: postgres clients test-web
	@sh internal/e2e/install.sh
	@sh internal/e2e/install-s3.sh
	$(call in-each-module,$(GOTEST) -timeout 30m $(TESTFLAGS) ./...)

# The tests in which goroutines meet, and the servers that they start, under the race detector. It needs a C compiler.
race: postgres
	$(GOTEST) -race -timeout 20m ./internal/torture ./internal/admit ./internal/completeness ./internal/work ./internal/query ./internal/segment
	$(GOTEST) -race -timeout 20m -run 'Concurrent|OnTwoServers|Writer|ShareACommit|RaceDetector|ThroughoutPurges' ./internal/e2e ./internal/source/agent ./client

# A short pass of the end-to-end tests on a standby, and behind PgBouncer.
TOPOLOGY_TESTS := TestWalksIgnoreConcurrentWriters|TestReadsEqualTheModelThroughoutPurges|TestAnErasureTakesTheValues|TestAnIdempotencyKeyMakesOneRun|TestAWebhookGetsItsScope|TestAnAlertFiresAndResolves|TestHealthHasATenants
topologies: postgres
	@sh internal/e2e/install.sh
	AUDITAPI_TEST_TOPOLOGY=standby $(GOTEST) -tags offload -run '$(TOPOLOGY_TESTS)|OnTheStandby' ./internal/e2e
	AUDITAPI_TEST_TOPOLOGY=pgbouncer $(GOTEST) -run '$(TOPOLOGY_TESTS)' ./internal/e2e

postgres:
	@sh internal/pgtest/install.sh

lint: lint-web lint-clients
	@test -x "$(GOLANGCI)" || GOBIN="$$(dirname "$(GOLANGCI)")" \
		go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
	$(call in-each-module,"$(GOLANGCI)" run --allow-serial-runners ./...)

vet:
	$(call in-each-module,go vet ./...)

generate: web
	$(call in-each-module,go generate ./...)

# Fails if go.mod is untidy, or if generating code changes or adds a file.
checksums = git ls-files -z --cached --others --exclude-standard | xargs -0 cksum
current:
	$(call in-each-module,go mod tidy -diff)
	@before=$$(mktemp) && trap 'rm "$$before"' EXIT && $(checksums) >"$$before" && $(MAKE) -s generate && \
		{ $(checksums) | diff "$$before" - || { echo "generated code was stale: commit the files above" >&2; exit 1; }; }

# The web page. Its bundle is committed, so only these targets need Node.
.PHONY: web test-web test-firefox lint-web

web: web/node_modules/go.mod clients/typescript/src/schema.ts
	cd web && npm run --silent build

test-web: postgres web/node_modules/go.mod
	cd web && CHROMIUM=$$(sh tests/browser.sh chromium) && export CHROMIUM && npm test --silent -- --project chromium

test-firefox: postgres web/node_modules/go.mod
	cd web && FIREFOX=$$(sh tests/browser.sh firefox) && export FIREFOX && npm test --silent -- --project firefox

lint-web: web/node_modules/go.mod clients/typescript/src/schema.ts
	cd web && npm run --silent lint

# The TypeScript and Python clients, and the OpenAPI file that their types come from.
.PHONY: clients dist-clients test-clients lint-clients format-clients node

PACKAGES ?= $(CURDIR)/dist

# What the clients' tests need. They are Go tests, so `make test` runs them with the rest.
clients: clients/typescript/dist/index.js
	@sh clients/python/find.sh flit_core pip pandas >/dev/null

test-clients: postgres clients
	$(GOTEST) $(TESTFLAGS) ./clients/...

dist-clients: clients/typescript/dist/index.js
	mkdir -p "$(PACKAGES)"
	cd clients/typescript && npm pack --silent --pack-destination "$(PACKAGES)"
	python=$$(sh clients/python/find.sh flit_core) && "$$python" -m flit_core.wheel --outdir "$(PACKAGES)" clients/python

lint-clients: clients/lint/node_modules/go.mod clients/typescript/dist/index.js
	cd clients/lint && npm run --silent lint

format-clients: clients/lint/node_modules/go.mod
	cd clients/lint && npm run --silent format

clients/typescript/dist/index.js: clients/typescript/src/schema.ts $(wildcard clients/typescript/src/*.ts)
	rm -rf clients/typescript/dist
	cd clients/typescript && npm run --silent build

clients/typescript/src/schema.ts: api/openapi.yaml clients/typescript/node_modules/go.mod
	cd clients/typescript && npm run --silent types

# This go.mod marks a finished install, and keeps ./... out of any Go code that a package ships.
%/node_modules/go.mod: %/package.json %/package-lock.json | node
	cd $* && npm ci
	echo 'module node_modules' >$@

node:
	@sh clients/typescript/install-node.sh
