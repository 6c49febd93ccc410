# The image holds the binary alone, so `serve` needs DATABASE_URL and AUDITAPI_SECRET.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=unreleased
RUN make dist-binaries PLATFORMS="$TARGETOS-$TARGETARCH" VERSION="$VERSION" && \
    install -D dist/auditapi-* /image/auditapi && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt && \
    install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/auditapi"]
CMD ["serve", "--addr", ":8080"]
