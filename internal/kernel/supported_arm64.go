package kernel

// supported lists the sets that this processor runs, fastest first.
func supported() []set { return []set{neon, plain} }

func fastest() *fastSet { return nil }

func findTiles() *tileSet { return nil }
