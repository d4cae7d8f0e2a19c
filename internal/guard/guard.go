// Package guard contains the panics of callers' callbacks.
package guard

import "fmt"

// Do runs f and turns a panic into an error that names what panicked.
func Do(what string, f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s panicked: %v", what, p)
		}
	}()
	return f()
}

// Call is [Do] for a function with a result.
func Call[T any](what string, f func() (T, error)) (v T, err error) {
	err = Do(what, func() (err error) {
		v, err = f()
		return err
	})
	return v, err
}
