package workspace

import (
	"io/fs"
	"os"
)

// stampOf has only the time of the last write to go by.
func stampOf(info fs.FileInfo) stamp {
	modified := info.ModTime().UnixNano()
	return stamp{Size: info.Size(), Modified: modified, Changed: modified}
}

// syncDir does nothing: Windows cannot sync a folder.
func syncDir(*os.Root) error { return nil }
