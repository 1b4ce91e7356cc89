//go:build integration

package main

import "github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"

func init() { deployments["postgres"] = deployment{servertest.Postgres, 2} }
