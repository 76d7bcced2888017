"""The vision-language model upstream: its client, its wire dialects and the checking of its answers."""
