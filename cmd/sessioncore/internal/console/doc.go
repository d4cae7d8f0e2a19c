// Package console is how the command talks to a person: text that cannot steer
// the terminal, tables, warnings, turns as they run, and questions.
package console
