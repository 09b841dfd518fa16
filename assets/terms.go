package assets

import "embed"

// Terms holds the example terms files, under terms/.
//
//go:embed terms
var Terms embed.FS
