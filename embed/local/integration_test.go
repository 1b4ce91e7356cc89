//go:build integration

package local_test

import "testing"

func TestPublishedEncodersAgreeWithReference(t *testing.T) {
	agreesWithGolden(t, "sentence-transformers/all-MiniLM-L6-v2")
	agreesWithGolden(t, "sentence-transformers/all-mpnet-base-v2")
}
