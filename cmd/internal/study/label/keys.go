package label

import (
	"bufio"
	"context"
	"io"
)

// A key is a character, or one of those below.
type key rune

const (
	noKey key = -iota
	lineUp
	lineDown
	pageUp
	pageDown
)

const escape = 0x1b

// aliases are other ways to press a key. Raw mode delivers ctrl-C and ctrl-D as characters.
var aliases = map[key]key{0x03: quitKey, 0x04: quitKey, 0x7f: undoKey, '\b': undoKey, 'k': lineUp, 'j': lineDown, 'b': pageUp, ' ': pageDown}

// sequences are what follows the escape and its bracket.
var sequences = map[string]key{"A": lineUp, "B": lineDown, "5~": pageUp, "6~": pageDown}

// readKey reads one key. The left arrow ends in D, and a paste may hold any letter, so neither may be read as letters.
func readKey(in *bufio.Reader) (key, error) {
	r, _, err := in.ReadRune()
	if err != nil || r != escape {
		if alias, ok := aliases[key(r)]; ok {
			return alias, err
		}
		return key(r), err
	}
	sequence, err := readSequence(in)
	for pasting := sequence == "200~"; pasting && err == nil; pasting = sequence != "201~" {
		if _, err = in.ReadString(escape); err == nil {
			sequence, err = readSequence(in)
		}
	}
	return sequences[sequence], err
}

func readSequence(in *bufio.Reader) (sequence string, _ error) {
	b, err := in.ReadByte()
	if b == escape || b == 0x03 {
		return "", in.UnreadByte()
	}
	for more := b == '[' || b == 'O'; more && err == nil; more = b < '@' {
		b, err = in.ReadByte()
		sequence += string(rune(b))
	}
	return sequence, err
}

// keysOf closes its channel at the end of the input.
func keysOf(ctx context.Context, r io.Reader) <-chan key {
	keys := make(chan key)
	go func() {
		defer close(keys)
		for in := bufio.NewReader(r); ; {
			k, err := readKey(in)
			if err != nil {
				return
			}
			select {
			case keys <- k:
			case <-ctx.Done():
				return
			}
		}
	}()
	return keys
}
