package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"
)

// MinSecretLength is the fewest characters that a secret may have.
const MinSecretLength = 32

const secretFile = "secret"

// ErrNoSecret means that the environment names no secret.
var ErrNoSecret = fmt.Errorf("set AUDITAPI_SECRET or AUDITAPI_SECRET_FILE to a secret of %d or more characters, "+
	"such as the output of `openssl rand -hex 32`", MinSecretLength)

// EnvSecret returns the secret that AUDITAPI_SECRET holds or AUDITAPI_SECRET_FILE
// names, or ErrNoSecret. White space around a secret is no part of it, so that it
// means the same in a variable and in a file.
func EnvSecret() (string, error) {
	value, file := os.Getenv("AUDITAPI_SECRET"), os.Getenv("AUDITAPI_SECRET_FILE")
	switch {
	case value != "" && file != "":
		return "", errors.New("both AUDITAPI_SECRET and AUDITAPI_SECRET_FILE are set: unset one")
	case value != "":
		return checkSecret(value, "AUDITAPI_SECRET")
	case file != "":
		secret, err := readSecret(file)
		if err != nil {
			return "", fmt.Errorf("AUDITAPI_SECRET_FILE: %w", err)
		}
		return secret, nil
	}
	return "", ErrNoSecret
}

// ErrSecretMissing means that neither the environment nor the folder has a secret.
var ErrSecretMissing = errors.New("the secret is missing")

// SecretFile returns the path of the folder's own secret.
func (d Dir) SecretFile() string { return d.path(secretFile) }

// Secret returns EnvSecret if the environment names one, and otherwise the
// folder's own, or ErrSecretMissing.
func (d Dir) Secret() (string, error) {
	secret, err := EnvSecret()
	if !errors.Is(err, ErrNoSecret) {
		return secret, err
	}
	if secret, err = readSecret(d.SecretFile()); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w from %s", ErrSecretMissing, d.SecretFile())
	}
	return secret, err
}

// MakeSecret returns the folder's own secret, which it makes if there is none.
// Callers that race get the same one.
func (d Dir) MakeSecret() (string, error) {
	// A link, unlike a rename, never replaces a secret that is already there.
	if err := d.write(secretFile, rand.Text()+rand.Text(), os.Link); err != nil {
		return "", fmt.Errorf("save a new secret: %w", err)
	}
	return readSecret(d.SecretFile())
}

func readSecret(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return checkSecret(string(text), path)
}

func checkSecret(text, source string) (string, error) {
	secret := strings.TrimSpace(text)
	if n := utf8.RuneCountInString(secret); n < MinSecretLength {
		return "", fmt.Errorf("the secret in %s has %d characters; it needs %d or more", source, n, MinSecretLength)
	}
	return secret, nil
}
