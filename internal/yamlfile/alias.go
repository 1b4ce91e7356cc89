package yamlfile

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// maxNodes and maxBytes bound a document with its aliases written out.
const maxNodes = 200_000

type size struct{ nodes, bytes int }

type anchor struct {
	size
	name ast.Node
}

// An expansion measures a tree as if its aliases were written out. It also gives
// each anchor a name of its own: where one is used again, the library would
// resolve some aliases to a later anchor than the one that was measured.
type expansion struct {
	size
	anchors map[string]anchor
	renamed int
	refusal *Error
}

// Visit implements [ast.Visitor].
func (e *expansion) Visit(node ast.Node) ast.Visitor {
	if node == nil || e.refusal != nil {
		return nil
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		given, before := n.Name.GetToken(), e.size
		ast.Walk(e, n.Value)
		e.renamed++
		name := fmt.Sprint("anchor", e.renamed)
		n.Name = ast.String(token.String(name, name, given.Position))
		e.anchors[given.Value] = anchor{size{e.nodes - before.nodes, e.bytes - before.bytes}, n.Name}
		return nil
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		a, found := e.anchors[name]
		n.Value, e.nodes, e.bytes = a.name, e.nodes+a.nodes, e.bytes+a.bytes
		if !found {
			e.refusal = refuse(n.Start, "quote a value that begins with *", "the alias %.60q has no anchor before it", "*"+name)
		} else if e.nodes > maxNodes || e.bytes > maxBytes {
			e.refusal = refuse(n.Start, "use fewer of them", "the aliases expand to over the limit of %d nodes or %d MiB", maxNodes, maxBytes>>20)
		}
		return nil
	}
	e.nodes, e.bytes = e.nodes+1, e.bytes+len(node.GetToken().Value)
	return e
}
