//go:build integration

package main

func Example() {
	main()
	// Output: flagged: true, at line 2
}
