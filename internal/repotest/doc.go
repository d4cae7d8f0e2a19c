// Package repotest holds the tests of the repository as a whole: the import
// rules, the promised API, the stored formats and the docs.
package repotest
