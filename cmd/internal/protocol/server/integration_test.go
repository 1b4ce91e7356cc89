//go:build integration

package server

import "github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"

func init() { databases["postgres"] = servertest.Postgres }
