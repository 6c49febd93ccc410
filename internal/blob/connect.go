package blob

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// bucketAt returns the folder at BUCKET/PREFIX, in the store that the AWS_ variables name.
func bucketAt(location string) (Folder, error) {
	name, prefix, _ := strings.Cut(location, "/")
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, fmt.Errorf("%w; write s3://BUCKET/PREFIX", err)
	}
	if prefix = strings.TrimSuffix(prefix, "/"); prefix != "" {
		odd := func(part string) bool {
			return part == "" || part == "." || part == ".." || strings.ContainsAny(part, "?#")
		}
		if slices.ContainsFunc(strings.Split(prefix, "/"), odd) {
			return nil, errors.New(`a prefix cannot have "?" or "#", or a part that is empty, "." or ".."`)
		}
		prefix += "/"
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || strings.TrimSuffix(endpoint.String(), "/") != endpoint.Scheme+"://"+endpoint.Host {
		return nil, errors.New("AWS_ENDPOINT_URL must have only a scheme, a host and a port, such as https://s3.example.com:9000")
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Secure: endpoint.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Creds: credentials.New(&signedOnly{credentials.Chain{Providers: providers(endpoint)}}), MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("AWS_ENDPOINT_URL: %w", err)
	}
	return bucket{client, name, prefix}, nil
}

// providers returns where to look for credentials, in order. The machine's role is only for Amazon's own endpoints,
// so that no other store is handed its token.
func providers(endpoint *url.URL) []credentials.Provider {
	all := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if s3utils.IsAmazonEndpoint(*endpoint) || s3utils.IsAmazonPrivateLinkEndpoint(*endpoint) {
		all = append(all, &credentials.IAM{})
	}
	return all
}

// signedOnly fails where a chain would go on without credentials.
type signedOnly struct{ credentials.Chain }

func (s *signedOnly) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	value, err := s.Chain.RetrieveWithCredContext(c)
	if err == nil && value.SignerType.IsAnonymous() {
		err = errors.New("found no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or on AWS give the machine a role")
	}
	return value, err
}
