// Package atomicfile replaces a file so that a reader, or a crash, sees either
// the old content or the new.
package atomicfile
