// Package servertest gives tests of the server empty databases and made-up evaluations.
package servertest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"math"
	random "math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/vector"
)

// SQLite returns the path for a new database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "traitvec.db") }

// Postgres returns the URL of an empty schema on the server that $TRAITVEC_TEST_POSTGRES names.
func Postgres(t testing.TB) string {
	t.Helper()
	u, err := url.Parse(os.Getenv("TRAITVEC_TEST_POSTGRES"))
	if err != nil || u.Scheme == "" {
		t.Fatal("set TRAITVEC_TEST_POSTGRES to the URL that .ci/postgres DIR prints")
	}
	db, err := sql.Open("pgx", u.String())
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := db.Exec("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := db.Exec("DROP SCHEMA " + schema + " CASCADE"); err != nil {
			t.Error(err)
		}
		_ = db.Close()
	})
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

// Parts returns random unit vectors, as half as many rewordings.
func Parts(n, width int) (parts []vector.Part) {
	source := random.New(random.NewPCG(1, 2))
	for i := range n {
		p, squares := vector.Part{Sign: 1 - 2*(i%2), Change: i / 2, Vector: make(vector.Floats, width)}, 0.0
		for j := range p.Vector {
			value := source.NormFloat64()
			p.Vector[j], squares = float32(value), squares+value*value
		}
		for j := range p.Vector {
			p.Vector[j] /= float32(math.Sqrt(squares))
		}
		parts = append(parts, p)
	}
	return parts
}

// Leaf returns a version of a numbered file.
func Leaf(file, version int) protocol.Leaf {
	return protocol.NewLeaf([]byte("salt"), fmt.Sprint(file), fmt.Append(nil, version))
}

// Edit is the evaluation that takes the first of so many files from one version to the next.
func Edit(task protocol.Task, files, version int, parts []vector.Part) protocol.Evaluation {
	leaves := make([]protocol.Leaf, files)
	for i := range leaves {
		leaves[i] = Leaf(i, 0)
	}
	e := protocol.Evaluation{Method: task.Method, Rule: task.Rule, Embedder: task.Embedder}
	leaves[0] = Leaf(0, version)
	e.Before = protocol.NewTree(leaves)
	leaves[0] = Leaf(0, version+1)
	e.After = protocol.NewTree(leaves)
	e.Changes = []protocol.Change{{File: protocol.File{ID: leaves[0].ID, Status: protocol.Scored}, Parts: parts}}
	return e
}
