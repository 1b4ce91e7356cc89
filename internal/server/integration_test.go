//go:build integration

package server

import "github.com/traitvec/traitvec/internal/server/servertest"

func init() { databases["postgres"] = servertest.Postgres }
