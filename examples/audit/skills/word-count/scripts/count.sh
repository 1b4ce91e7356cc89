wc -w <README.md
