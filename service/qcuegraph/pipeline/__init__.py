"""The use cases, each a short list of named steps: observe, render, answer and extract."""
