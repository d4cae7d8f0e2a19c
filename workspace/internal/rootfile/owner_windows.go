package rootfile

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: on Windows a file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
