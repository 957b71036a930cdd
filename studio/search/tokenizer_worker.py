"""Answers each JSON list of texts on stdin with their token numbers. Its argument is tokenizer.json."""

import json
import signal
import sys

from tokenizers import Tokenizer

LENGTH = 64

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    tokenizer = Tokenizer.from_file(sys.argv[1])
    tokenizer.enable_truncation(LENGTH)
    for line in sys.stdin:
        print(json.dumps([tokenizer.encode(text).ids for text in json.loads(line)]), flush=True)
