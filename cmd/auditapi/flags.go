package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

var errEmptyFlag = errors.New("give it a value or leave it out")

// once defines a flag that refuses to be empty or repeated, either of which would quietly change the question.
func once(flags *pflag.FlagSet, name, usage string, set func(string) error) {
	flags.Func(name, usage, func(value string) error {
		switch {
		case flags.Changed(name):
			return errors.New("give it only once")
		case value == "":
			return errEmptyFlag
		}
		return set(value)
	})
}

func setText[S ~string](into *S) func(string) error {
	return func(value string) error {
		*into = S(value)
		return nil
	}
}

func setSeq(set func(int64)) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseUint(value, 10, 63)
		if set(int64(n)); err != nil {
			return errors.New("it must be a whole number from 0 up")
		}
		return nil
	}
}

// appendEach returns the parser of a flag that takes values with commas between them.
func appendEach[T any](into *[]T, parse func(string) (T, error)) func(string) error {
	return func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			value, err := parse(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}
}

func parsePositiveDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err == nil && d <= 0 {
		err = errors.New("it must be above zero")
	}
	return d, err
}
