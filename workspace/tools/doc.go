// Package tools gives a model six tools for working in a folder: read_file,
// list_dir, search_files, write_file, edit_file and run_shell.
//
// The file tools cannot leave the folder, by a path or by a link. The shell
// can do whatever the user can: it is rated, by package shellrisk, and is not
// confined. Run the tools behind an approval gate.
package tools
