// Package coretest holds the tests of planreview and ideindex that need more
// than the standard library, so that those two folders can be copied alone.
package coretest
